# LPeg, lua-cjson and LuaFileSystem, built for 5.5 from Debian's source packages. LPeg and cjson
# run 5.4's workload too.
packages="$toolchain dpkg-dev"

provide() { debian_source lua-lpeg lua-cjson lua-filesystem; }

module() { gcc -O1 -w -shared -fPIC "$include" -o "$1.so" "${@:2}"; }

prepare() {
    build_driver
    module lpeg "$CACHE"/lua-lpeg/lp*.c
    module cjson "$CACHE"/lua-cjson/{lua_cjson,strbuf,fpconv}.c
    # LuaFileSystem 1.8.0 refuses to compile for a version that it does not know.
    sed 's/LUA_VERSION_NUM <= 504/LUA_VERSION_NUM <= 505/' "$CACHE/lua-filesystem/src/lfs.c" >lfs.c
    module lfs -I"$CACHE/lua-filesystem/src" lfs.c
    cp "$CACHE/lua-lpeg/re.lua" .
}

workload() {
    export LUA_PATH="$BUILD/?.lua" LUA_CPATH="$BUILD/?.so"
    host "$LUA" "$KIT/cases/5.4/lpeg-cjson/main.lua"
    host "$LUA" main.lua
}
