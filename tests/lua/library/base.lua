-- The basic functions that need no file of their own.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local collect = check.collect

expect(type(nil), type(1), type(""), type({}), type(print), type(io.stdout), type(true))(
  "nil", "number", "string", "table", "function", "userdata", "boolean")
fails("value expected", type)
expect(_G._G == _G, package.loaded._G == _G)(true, true)

expect(assert(1, "unused", nil))(1, "unused", nil)
fails("assertion failed!", assert, false)
fails("reason", assert, nil, "reason")
fails(by_version { [501] = "value expected", [502] = "assertion failed!", [503] = "value expected" }, assert)

expect(select("#"), select("#", nil, nil))(0, 2)
expect(select(2, "a", "b", "c"))("b", "c")
expect(select(-1, "a", "b", "c"))("c")
expect(select(9, "a"))()
fails("index out of range", select, 0)
fails("index out of range", select, -2, "a")

local guarded = setmetatable({}, {
  __index = error, __newindex = error, __eq = error, __len = error, __metatable = "private",
})
expect(rawset(guarded, 1, "x") == guarded, rawget(guarded, 1), rawget(guarded, 2), rawequal(guarded, {}))(
  true, "x", nil, false)
expect(getmetatable(guarded), getmetatable({}), getmetatable(1))("private", nil, nil)
fails("cannot change a protected metatable", setmetatable, guarded, {})
fails("nil or table expected", setmetatable, {}, 1)
fails("table expected, got number", setmetatable, 1, {})
fails("index is nil", rawset, {}, nil, 1)
expect(getmetatable(setmetatable(setmetatable({}, {}), nil)))(nil)

expect(next({}))(nil)
expect(next({ "a" }))(1, "a")
fails("invalid key to 'next'", next, {}, "absent")
expect(collect(ipairs({ "a", false, nil, "d" })), collect(pairs({ "a", "b", "c" })))({ 1, 2 }, { 1, 2, 3 })
fails("bad argument #1", pairs)
fails("bad argument #1", ipairs)

local virtual = setmetatable({}, {
  __index = function(_, index) return index <= 3 or nil end,
  __pairs = function() return ipairs({ "only" }) end,
})
expect(#collect(ipairs(virtual)), #collect(pairs(virtual)))(
  by_version { [501] = 0, [503] = 3 }, by_version { [501] = 0, [502] = 1 })
local with_ipairs = setmetatable({}, { __ipairs = function() return ipairs({ 1, 2 }) end })
expect(#collect(ipairs(with_ipairs)))(by_version { [501] = 0, [502] = 2, [504] = 0 })

if check.version >= 502 then
  expect(rawlen(guarded), rawlen("abc"))(1, 3)
  fails("table or string expected", rawlen, 1)
end
if check.version >= 503 then
  expect(pcall(assert, false, guarded))(false, guarded)
else
  fails("string expected, got table", assert, false, guarded)
end
if check.version >= 504 then
  fails("string expected, got table", warn, "a", {})
end
