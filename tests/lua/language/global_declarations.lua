-- `global`: what a declaration allows, how far it reaches, and what it refuses.
-- abi: 5.5
local check = require "check"
local expect = check.expect

local function run(source, environment) return assert(load(source, "=src", "t", environment or {}))() end
local function error_of(source, environment)
  local chunk, message = load(source, "=src", "t", environment or {})
  return chunk and select(2, pcall(chunk)) or message
end

local environment = { given = 1 }
expect(run("global given, made; made = given + 1; return made", environment), environment)(2, { given = 1, made = 2 })
expect(run "do global a end b = 1 return b", run "global a; global *; b = 2 return b")(1, 2)
expect(run "global *; global a; b = 3 return b", run "global <const> *; global a; a = 4 return a, b")(3, 4, nil)

-- The innermost declaration of a name wins, whether it is local or global.
expect(run("local x = 'local' do global x; x = x .. '!' end return x, _ENV.x", { x = "global" }))("local", "global!")
expect(run("global x; local x = 1 do global x; return x end", { x = 2 }))(2)
expect(run("local x = 1 global *; return x", { x = 2 }))(1)
expect(run("local x = 1 return (function() global x; return (function() return x end)() end)()", { x = 2 }))(2)
expect(run "global x; local _ENV = { x = 'inner' } return x")("inner")
expect(run "global x <const>; do global x; x = 1 end return x")(1)

-- Values are adjusted as for locals, and are read before the names come into scope.
environment = {}
run("local a = 5 global a, b, c = a, a + 1; global d, e = (function() return 1, 2, 3 end)() global f = 7, 8", environment)
expect(environment)({ a = 5, b = 6, d = 1, e = 2, f = 7 })
expect(run "global <const> a, b = 1, 2 return a + b")(3)
expect(run "global function fact(n) return n < 2 and 1 or n * fact(n - 1) end return fact(5), _ENV.fact == fact")(120, true)
expect(run "local f = 1 do global function f() return f end end return f, _ENV.f() == _ENV.f")(1, true)

-- A definition looks the name up first, through metamethods.
local record, recorded = check.recorder()
run("global a, b = 1, 2", setmetatable({}, {
  __index = function(_, name) record("get " .. name) end,
  __newindex = function(_, name) record("set " .. name) end,
}))
expect(recorded())("get b set b get a set a")

for source, message in pairs {
  ["global a; return b"] = "src:1: variable 'b' not declared",
  ["global a\n\nb = 1"] = "src:3: variable 'b' not declared",
  ["global a; local function f() return function() return b end end"] = "src:1: variable 'b' not declared",
  ["global a; function b() end"] = "src:1: variable 'b' not declared",
  ["global function f() return g end"] = "src:1: variable 'g' not declared",
  ["global a <const>; a = 1"] = "src:1: attempt to assign to const variable 'a'",
  ["global <const> a, b; local c; c, b = 1"] = "src:1: attempt to assign to const variable 'b'",
  ["global <const> *; return function() a = 1 end"] = "src:1: attempt to assign to const variable 'a'",
  ["global f <const>; function f() end"] = "src:1: attempt to assign to const variable 'f'",
  ["global a <close>"] = "src:1: global variables cannot be to-be-closed",
  ["global <close> *"] = "src:1: global variables cannot be to-be-closed",
  ["global a <other>"] = "src:1: unknown attribute 'other'",
  ["global a, *"] = "src:1: <name> expected near '*'",
  ["global function a.b() end"] = "src:1: '(' expected near '.'",
  ["global _ENV, a; a = 1"] = "src:1: _ENV is global when accessing variable 'a'",
  ["goto over; global a; ::over:: a = 1"] = "src:1: <goto over> at line 1 jumps into the scope of 'a'",
  ["goto over; global *; ::over:: a = 1"] = "src:1: <goto over> at line 1 jumps into the scope of '*'",
  ["a = 1\nglobal a = 2"] = "src:2: global 'a' already defined",
  ["a = false global b, a = 1"] = "src:1: global 'a' already defined",
  ["f = 1\nglobal function f()\nend"] = "src:2: global 'f' already defined",
  ["global a; a()"] = "src:1: attempt to call a nil value (global 'a')",
  ["global <const> *; return a.b"] = "src:1: attempt to index a nil value (global 'a')",
} do
  expect(source, error_of(source))(source, message)
end

-- A constant global's fields can change, and a declaration takes no register.
expect(run("global t <const>; t.x = 1 return t.x", { t = {} }))(1)
expect(run("global debug; local a = 1 global b; local c = 2 return debug.getlocal(1, 2)", _G))("c", 2)

local names = {}
for index = 1, 1000 do names[index] = "g" .. index end
expect(run("local a = 1 global " .. table.concat(names, ",") .. " local b = 2 g1000 = a + b return g1000"))(3)

-- Names whose constants are past the reach of an operand.
local constants = {}
for index = 1, 300 do constants[index] = index + 0.5 end
local padding = "local _ = {" .. table.concat(constants, ",") .. "} "
expect(run(padding .. "global a, b = 1, 2 return a, b"))(1, 2)
expect(error_of(padding .. "global a = 1", { a = 0 }))("src:1: global 'a' already defined")
local long = ("n"):rep(50)
expect(run(("global %s = 1 return %s"):format(long, long)))(1)

-- Where no declaration can follow, the word is still a name.
expect(run "global = 1 local t = { global = global } return t.global")(1)
expect(run "local function global(x) return x end global 'a' return global(2)")(2)

-- An attribute before a list of locals applies to each.
expect(error_of "local <const> a, b = 1, 2 b = 3")("src:1: attempt to assign to const variable 'b'")
expect(error_of "local <close> a, b")("src:1: multiple to-be-closed variables in local list")

-- The check of a definition stays in hot code.
local define = load("local _ENV = ... global fresh = 1")
for _ = 1, 2000 do define {} end
check.fails("global 'fresh' already defined", define, { fresh = false })
