# highlight: its languages, themes and plug-ins are Lua scripts, which C++ runs through Diluculum.
# That copies functions between states by dumping them.
packages=highlight
marker='lua_close#' # as the plug-in numbers it

workload() {
    host highlight -O html --include-style -s molokai "$KIT/lib/driver.c"
    host highlight -O latex -f -S sh "$KIT/run.sh"
    echo 'Description = "broken"; Keywords = nothing.here' >broken.lang
    host highlight --config-file=broken.lang "$KIT/lib/driver.c" 2>&1 || echo "status $?"
    host highlight -O html --plug-in ./census.lua "$KIT/lib/driver.c"
}
