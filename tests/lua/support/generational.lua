-- Runs the script that is its argument with the collector in generational mode.
arg = { [0] = ... }
collectgarbage("generational")
return assert(loadfile(arg[0]))()
