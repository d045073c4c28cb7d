-- What 5.2 keeps of 5.1, what it drops, and what only it has.
-- abi: 5.2
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run

expect(unpack == table.unpack, package.loaders == package.searchers, loadstring("return ...")(1))(true, true, 1)
expect(table.maxn { 1, [7.5] = 1, x = 1 }, table.maxn {}, math.log10(100))(7.5, 0, 2)
expect(setfenv, getfenv, gcinfo, newproxy, table.getn, table.foreach, string.gfind, math.mod, debug.getfenv)(
  nil, nil, nil, nil, nil, nil, nil, nil, nil)
expect(utf8, table.move, string.pack, math.type, math.maxinteger, coroutine.isyieldable)(nil, nil, nil, nil, nil, nil)
expect((function(...) return arg end)(1) == _G.arg)(true)

-- `module` makes the table, and sets it as the first upvalue of its caller.
local made, hidden = run("local made = module(...) value = 1 return made, print", "outer.inner")
expect(made == outer.inner, made == package.loaded["outer.inner"], made._M == made, hidden, value)(true, true, true, nil, nil)
expect(made._NAME, made._PACKAGE, made.value)("outer.inner", "outer.", 1)
expect(run("module(...) return value, _M == ...", "outer.inner"))(1, false)

local record, recorded = check.recorder()
local function option(target) record(target._NAME) end
expect(run("module(...) return print == _G.print, _PACKAGE", "seeing", option, "ignored", package.seeall, option))(true, "")
expect(recorded(), rawget(seeing, "print"))("seeing seeing", nil)

local metatable = {}
package.seeall(setmetatable({}, metatable))
expect(metatable.__index == _G)(true)
fails("table expected", package.seeall, 1)

taken = 1
fails("name conflict for module 'taken.part'", run, "module 'taken.part'")
fails("'module' not called from a Lua function", module, "from_c")

check.write_file("old_style.lua", "module(..., package.seeall) function name() return tostring(_NAME) end")
package.path = "./?.lua"
expect(require("old_style").name(), old_style == require "old_style")("old_style", true)

-- `require` reads `searchers`, so only a change within `loaders` counts.
table.insert(package.loaders, 1, function(name) return function(...) return { ... } end, name .. "!" end)
package.loaders = nil
expect(require "virtual")({ "virtual", "virtual!" })

-- `__ipairs` and `__pairs` give three values, for any type.
local function four(self) return self, 2, 3, 4 end
local custom = setmetatable({}, { __ipairs = four, __pairs = four })
expect(ipairs(custom))(custom, 2, 3)
expect(pairs(custom))(custom, 2, 3)
getmetatable("").__ipairs = function(text) return text:gmatch(".") end
expect(check.collect(ipairs "ab"))({ "a", "b" })
fails("table expected, got number", ipairs, 1)
expect(check.collect(ipairs(setmetatable({ 1, 2 }, { __len = error, __index = error }))))({ 1, 2 })

-- `xpcall` takes any handler, and finds out only when it needs one.
expect(xpcall(type, nil, 1))(true, "number")
fails("value expected", xpcall, type)

-- A traceback names a C function by its call, or else by a global that holds it.
local function traceback_of(body, ...)
  local thread = coroutine.create(body)
  coroutine.resume(thread, ...)
  return (debug.traceback(thread):gsub("'_G%.", "'"):gsub("\n\t", " | "))
end
expect(traceback_of(pcall, coroutine.yield))(
  "stack traceback: | [C]: in function 'coroutine.yield' | [C]: in function 'pcall'")
expect(traceback_of(check.compile "local alias = coroutine.yield alias()"))(
  "stack traceback: | [C]: in function 'alias' | src:1: in main chunk")
expect(traceback_of(check.compile "return setmetatable({}, { __add = function() coroutine.yield() end }) + 1"))(
  "stack traceback: | [C]: in function 'yield' | src:1: in function '__add' | src:1: in main chunk")
expect(traceback_of(check.compile "for _ in function() coroutine.yield() end do end"))(
  "stack traceback: | [C]: in function 'yield' | src:1: in function 'for iterator' | src:1: in main chunk")
expect(traceback_of(coroutine.wrap(error)))("stack traceback: | [C]: in ?")

-- Numbers become C's integers by its rules.
local function first_after(seed)
  math.randomseed(seed)
  return math.random(1000000)
end
expect(first_after(5.5), first_after(6.5), first_after(5.7))(first_after(6), first_after(6), first_after(6))
expect(bit32.rshift(1, bit32.bnot(0)), bit32.lshift(1, 2 ^ 32 + 2), bit32.extract(6, 2 ^ 32 + 1, 2))(2, 4, 3)
local file = io.tmpfile()
assert(select(2, pcall(file.seek, file, "set", 1.5)):find("not an integer in proper range", 1, true))
file:close()

expect(tostring(setmetatable({}, { __tostring = function() return 1 end })))("1")
expect(select("#", ipairs {}({}, 0)))(1)
