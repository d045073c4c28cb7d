-- Reading and writing locals, upvalues, metatables and user values.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

local function locals_at(thread, level)
  local found = {}
  for index = 1, 250 do
    local name, value = debug.getlocal(thread, level, index)
    if name and name:match("^%a") then found[#found + 1] = name .. "=" .. tostring(value) end
  end
  return table.concat(found, " ")
end

local thread = coroutine.create(function(parameter)
  do local _ = "out of scope" end
  local kept = 2
  for index = 5, 5 do coroutine.yield() end
  return parameter, kept
end)
coroutine.resume(thread, 1)
expect(locals_at(thread, 1))("parameter=1 kept=2 index=5")
expect(debug.setlocal(thread, 1, 2, "changed"), debug.setlocal(thread, 1, 200, 0))("kept", nil)
expect(coroutine.resume(thread))(true, 1, "changed")

expect((function(a)
  debug.setlocal(1, 1, a + 1)
  return a, debug.getlocal(1, 1)
end)(1))(2, "a", 2)
expect(debug.getlocal(1, 200))(nil)
fails("level out of range", debug.getlocal, 100, 1)
fails("level out of range", debug.setlocal, 100, 1, 0)

local first, second = "first", "second"
local function read_first() return first end
local function read_both() return first, second end
expect(debug.getupvalue(read_both, 2))("second", "second")
expect(debug.getupvalue(read_both, 3))()
expect(debug.setupvalue(read_both, 1, "shared"), read_first(), first)("first", "shared", "shared")
expect(debug.setupvalue(read_both, 0, 1))()

local protected = setmetatable({}, { __metatable = false })
expect(debug.getmetatable(protected), debug.getmetatable(1))({ __metatable = false }, nil)
expect(debug.setmetatable(protected, nil), getmetatable(protected))(by_version { [501] = true, [502] = protected }, nil)
expect(debug.getregistry()._LOADED == package.loaded)(true)

if check.version == 501 then return end

expect(debug.getlocal(locals_at, 2), debug.getlocal(locals_at, 3), debug.getlocal(print, 1))(
  "level", nil, nil)
expect((function(...)
  debug.setlocal(1, -2, "set")
  return debug.getlocal(1, -3), select(2, debug.getlocal(1, -1)), ...
end)("a", "b"))(nil, "a", "a", "set")

local id = debug.upvalueid
expect(id(read_first, 1) == id(read_both, 1), id(read_both, 1) == id(read_both, 2))(true, false)
debug.upvaluejoin(read_first, 1, read_both, 2)
expect(read_first(), id(read_first, 1) == id(read_both, 2))("second", true)
fails("invalid upvalue index", debug.upvaluejoin, read_first, 2, read_both, 1)

local file = io.tmpfile()
if check.version == 502 then
  fails("table expected, got string", debug.setuservalue, file, "value")
  expect(debug.getuservalue(1), debug.setuservalue(file, { "value" }), debug.getuservalue(file))(nil, file, { "value" })
  expect(debug.getuservalue(debug.setuservalue(file, nil)))(nil)
  return
end
expect(debug.getuservalue(1), debug.setuservalue(file, "value"), (debug.getuservalue(file)))(
  nil, check.version == 503 and file or nil, check.version == 503 and "value" or nil)
