-- dump.lua FILE: writes the binary chunk of that file, as `luac -o -` does.
io.write(string.dump(assert(loadfile(arg[1]))))
