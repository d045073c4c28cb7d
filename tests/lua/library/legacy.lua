-- The functions that only Lua 5.1 has, and the absence of those that came later.
-- abi: 5.1
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run
local collect, unpack = check.collect, check.unpack

expect(rawlen, utf8, bit32, table.unpack, table.pack, table.move, string.pack, math.type, package.searchpath)(
  nil, nil, nil, nil, nil, nil, nil, nil, nil)

expect(math.mod(-7, 3), math.fmod(1, 0), math.max("10", 9), math.log(math.exp(1), 10))(-1, 0 / 0, 10, 1)
expect(collect(string.gfind("a b", "%a")))({ "a", "b" })
expect(gcinfo() == math.floor(gcinfo()), gcinfo() > 0)(true, true)

expect(table.getn({ 1, 2 }), table.maxn({ 1, [7.5] = 1, x = 1 }), table.maxn({}))(2, 7.5, 0)
fails("'setn' is obsolete", table.setn, {}, 1)
local record, recorded = check.recorder()
expect(table.foreachi({ "a", "b" }, function(index, value) record(index .. value) end))()
expect(table.foreach({ "a", "b", "c" }, function(key, value) record(value) return key == 2 or nil end))(true)
expect(recorded())("1a 2b a b")

-- The table library checks no position, and sees no metamethod.
local sparse = setmetatable({}, { __index = error, __newindex = error })
table.insert(sparse, 3, "c")
expect(sparse, table.remove({ 1 }, 5))({ [3] = "c" })
expect(unpack(sparse, 2, 3))(nil, "c")

local plain, proxy = newproxy(), newproxy(true)
getmetatable(proxy).__len = function() return 7 end
expect(type(plain), getmetatable(plain), #newproxy(proxy))("userdata", nil, 7)
fails("boolean or proxy expected", newproxy, plain)
fails("boolean or proxy expected", newproxy, io.stdout)

run [[module("outer.inner", package.seeall) value = type(print)]]
expect(outer.inner.value, outer.inner._NAME, outer.inner._PACKAGE, value)(
  "function", "outer.inner", "outer.", nil)
expect(outer.inner._M == outer.inner, package.loaded["outer.inner"] == outer.inner)(true, true)
expect(run [[module("sealed") return print]])(nil)
taken = 1
fails("name conflict for module 'taken'", run, [[module("taken")]])
fails("'module' not called from a Lua function", module, "direct")

-- A handle is closed by its environment, which C modules copy.
expect(debug.getfenv(io.tmpfile()) == debug.getfenv(io.open), type(debug.getfenv(io.open).__close))(
  true, "function")
expect(io.write(""))(true)
fails("invalid option", io.read, "l")
