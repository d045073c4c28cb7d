-- Library functions that the interpreter runs with no frame agree with their bodies.
-- no-stress: it makes some hundred thousand calls
local check = require "check"
local agreement = require "agreement"
local expect = check.expect

-- A hook sends a call to the body. So does a call from C, which is what `pcall` makes.
local SHAPES = { "", "a", "a, b", "'text', a, b", "a, b, 2" }

-- The runner takes this list from the libraries themselves, so that no shortcut can be left out.
local shortcuts = assert(os.getenv "PERIGEE_TEST_SHORTCUTS", "run this with `cargo test`")
assert(shortcuts:find("(math).floor", 1, true), "the list of shortcuts is incomplete")

-- `pcall` has no shortcut, but the interpreter runs it by itself too.
for name in (shortcuts .. " pcall"):gmatch "%S+" do
  assert(type(check.run("return " .. name)) == "function", name)
  for _, arguments in ipairs(SHAPES) do
    local call = ("%s(%s)"):format(name, arguments)
    local source = "local a, b = ... local x, y = %s return x, y"
    -- 5.1 inserts at any position, and shifts every element from there up, however many that is.
    local may_not_end = check.version == 501 and call == "(table).insert(a, b, 2)"
    if not may_not_end then agreement.check(call, { assert(check.compile(source:format(call))) }) end
  end
end
agreement.check("table.insert", { function(a, b) table.insert(a, b) table.insert(a, b) return #a end })
agreement.check("all results", { function(a, b) return { select(a, b, 3, 4) }, assert(b, a, 5) end })
agreement.check("xpcall", { function(a, b) return xpcall(function() return a .. b end, type) end })

local function walk(...)
  local seen = {}
  for key, value in ... do seen[key] = value end
  return seen
end
local function wrapped(iterator, ...) return function(...) return iterator(...) end, ... end
local function without_message(results) results[4] = results[3] and results[4] end
for _, start in ipairs { pairs, ipairs } do
  local function direct(a) return walk(start(a)) end
  local function called(a) return walk(wrapped(start(a))) end
  agreement.check("loops", { direct, called }, without_message)
end

-- A replaced function takes effect at once, also in code that has run.
local function use(list) return math.floor(2.5), ("abc"):byte(), type(list), (pcall(error)) end
local function count(list)
  local turns = 0
  for _ in ipairs(list) do turns = turns + 1 end
  return turns
end
for _ = 1, 3 do expect(count { 1, 2 }, use {})(2, 2, 97, "table", false) end
local originals = { math.floor, string.byte, type, pcall, ipairs }
local function replacement() return "replaced" end
math.floor, string.byte, type, pcall, ipairs = replacement, replacement, replacement, replacement, pairs
local results = { count { 1, 2, x = 3 }, use {} }
math.floor, string.byte, type, pcall, ipairs = check.unpack(originals)
expect(results) { 3, "replaced", "replaced", "replaced", "replaced" }
