-- Loading from strings, readers, files and dumps.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

local load_text = loadstring or load

expect(load_text("return ...")(1, 2))(1, 2)
expect(load_text("x =", "=name"))(
  nil, by_version { [501] = "name:1: unexpected symbol near '<eof>'", [502] = "name:1: unexpected symbol near <eof>" })
expect(select(2, pcall(load_text("error('e')"))))([[[string "error('e')"]:1: e]])
expect(select(2, pcall(load_text("error('e')", "@file.lua"))))("file.lua:1: e")

local function reader(text, step)
  local position = 1 - step
  return function()
    position = position + step
    return text:sub(position, position + step - 1)
  end
end
expect(load(reader("return 'one byte' .. [[ at a time]] -- end", 1))())("one byte at a time")
expect(#load(reader("return '" .. ("x"):rep(20000) .. "'", 9000))())(20000)
expect(load(function() end)())()
assert(select(2, load(function() return {} end)):find("reader function must return a string"))
assert(select(2, load(function() error("from the reader") end)):find("from the reader"))

local function sample(a, ...)
  local constants = { 1.5, "text", ("long"):rep(20), true, -3 }
  return (function() return a + #constants end)(), select("#", ...)
end
local dumped = string.dump(sample)
expect(load_text(dumped)(1, nil, nil))(6, 2)
expect(load(reader(dumped, 3))(2))(7, 0)
for length = 1, #dumped - 1, 7 do expect((load_text(dumped:sub(1, length))))(nil) end
fails(by_version { [501] = "unable to dump given function", [505] = "Lua function expected" }, string.dump, print)

local LINE = "return debug.getinfo(1, 'l').currentline"
expect(dofile(check.write_file("plain.lua", "return 1, 2")))(1, 2)
expect(dofile(check.write_file("script.lua", "#!/usr/bin/env lua\n" .. LINE)))(2)
expect(dofile(check.write_file("windows.lua", "\r\n-- comment\r\n" .. LINE)))(3)
expect(dofile(check.write_file("comment.lua", "# nothing else")))()
expect(dofile(check.write_file("empty.lua", "")))()
expect(dofile(check.write_file("large.lua", ("-- padding\n"):rep(2000) .. LINE)))(2001)
expect(loadfile(check.write_file("binary.lua", "#!lua\n" .. dumped))(0))(5, 0)
expect(loadfile("absent.lua"))(nil, "cannot open absent.lua: No such file or directory")
expect(loadfile("."))(nil, check.is_windows and "cannot open .: Permission denied"
  or "cannot read ." .. by_version { [501] = ": Is a directory", [505] = "" })
fails("cannot open absent.lua", dofile, "absent.lua")
fails("broken.lua:1:", dofile, check.write_file("broken.lua", "x x"))

if check.version == 501 then return end

expect(load("return x", "chunk", "t", { x = 5 })())(5)
expect(load("return _ENV", "chunk", "t", nil)())(nil)
expect(loadfile(check.write_file("global.lua", "return x"), "t", { x = 6 })())(6)
expect(load("return", "chunk", "b"))(nil, "attempt to load a text chunk (mode is 'b')")
expect(load(dumped, "chunk", "t"))(nil, "attempt to load a binary chunk (mode is 't')")
local stripped = string.dump(sample, true)
expect(#stripped < #dumped, load(stripped)(1))(check.version >= 503, 6, 0)
expect(coroutine.wrap(dofile)(check.write_file("yields.lua", "coroutine.yield('inside')")))("inside")

-- A reader is asked for one byte beyond the token at which compiling fails.
for source, calls in pairs { ["*a = 123"] = 2, ["x = ) + 1"] = 6, ["x y + 1"] = 4 } do
  local given = 0
  check.expect(source, (load(function() given = given + 1 return source:sub(given, given) end)), given)(source, nil, calls)
end
