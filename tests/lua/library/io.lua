-- Opening, reading, writing, seeking and closing files and pipes.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local collect = check.collect

local function file_with(text) return assert(io.open(check.write_file("data", text))) end
local function contents(name)
  local file = assert(io.open(name))
  return file:read("*a"), file:close()
end

expect(file_with("one\n\nthree"):read("*l", "*l", "*l", "*l", "*l"))("one", "", "three", nil)
expect(file_with("abcdef"):read(0, 2, 10, 0))("", "ab", "cdef", nil)
expect(file_with(""):read("*a", "*a", 1))("", "", nil)
expect(file_with(" 12\n-1.5e1 0x10 x"):read("*n", "*n", "*n", "*n"))(12, -15.0, 16, nil)
for _, length in ipairs { 255, 256, 257, 512, 10000 } do
  local line = ("x"):rep(length)
  expect(file_with(line .. "\n" .. line):read("*l", "*l", "*l"))(line, line, nil)
  expect(file_with(line .. line):read(length, "*a"))(line, line)
end
fails("invalid format", io.stdin.read, file_with(""), "*x")

local file = assert(io.open("data", "w+"))
assert(file:write("a", 1, " ", 2.5, "\0z"))
expect(file:seek(), file:seek("set", 1), file:read(1), file:seek("cur", 1), file:seek("end", -1))(
  8, 1, "1", 3, 7)
expect(file:seek("set", -1))(nil, "Invalid argument", 22)
fails("invalid option 'start'", file.seek, file, "start")
fails("string expected, got table", file.write, file, {})
expect(io.type(file), file:close(), io.type(file), tostring(file), io.type({}))(
  "file", true, "closed file", "file (closed)", nil)
fails("attempt to use a closed file", file.read, file)
fails("attempt to use a closed file", file.close, file)
fails("FILE* expected, got table", file.read, {})

file = assert(io.open("data", "a"))
assert(file:setvbuf("full", 4096) and file:write("+"))
expect(#contents("data"), file:flush() and #contents("data"))(8, 9)
if check.system == "glibc" then
  expect(file:read(1))(nil, "Bad file descriptor", 9)
  expect({ file_with(""):write("x") })({ nil, "Bad file descriptor", 9, by_version { [505] = 0 } })
end
file:close()
expect(io.open("absent/file"))(nil, "absent/file: No such file or directory", 2)

expect(collect(file_with("a\nb\n"):lines()), collect(io.lines("data")))({ "a", "b" }, { "a", "b" })
local step = io.lines("data")
expect(step(), step(), (step()))("a", "b", nil)
fails("file is already closed", step)
fails("No such file or directory", io.lines, "absent")

io.output("data")
io.write("first\n", 2, "\n")
assert(io.flush() and io.close())
fails("output file is closed", io.write, "x")
io.output(io.stdout)
io.input("data")
expect(io.read(), collect(io.lines()), io.type(io.input()))("first", { "2" }, "file")
io.input():close()
fails("input file is closed", io.read)
expect(io.stderr:close())(nil, "cannot close standard file")
assert(tostring(io.stderr):match("^file %(" .. check.address .. "%)$"))

local temporary = io.tmpfile()
temporary:write("kept")
temporary:seek("set")
expect(temporary:read("*a"))("kept")

-- The collector closes a forgotten file, and so flushes it.
io.open("forgotten", "w"):write("flushed")
collectgarbage()
collectgarbage()
expect((contents("forgotten")))("flushed")

local pipe = io.popen(check.is_windows and "echo out&exit 3" or "echo out; exit 3")
expect(pipe:read("*a"), { pipe:close() })("out\n", by_version { [501] = { true }, [502] = { nil, "exit", 3 } })
if not check.is_windows then
  pipe = io.popen("cat > piped", "w")
  pipe:write("in")
  expect((pipe:close()), (contents("piped")))(true, "in")
end

if check.version == 501 then return end

local star = by_version { [502] = "*", [503] = "" }
if check.version == 502 then fails("invalid option", temporary.read, temporary, "a") end
local line = by_version { [502] = "ab\n", [503] = "a\0b\n" }
expect(file_with(line .. "1"):read(star .. "L", star .. "n", star .. "a"))(line, 1, "")
expect(collect(file_with("abcde"):lines(2)))({ "ab", "cd", "e" })
expect(io.lines(check.write_file("data", "1 rest"), star .. "n", star .. "a")())(1, " rest")
expect(temporary:write("") == temporary)(true)
fails("invalid mode", io.open, "data", "rw")
if check.version >= 503 then fails("invalid mode", io.popen, "true", "r+") end
