-- Every event: when it is consulted, with which operands, and what becomes of its result.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local run = check.run

local meta = {}
local object, sibling = setmetatable({}, meta), setmetatable({}, meta)

local operators = { add = "+", sub = "-", mul = "*", div = "/", mod = "%", pow = "^", concat = ".." }
if check.version >= 503 then
  operators.idiv, operators.band, operators.bor, operators.bxor, operators.shl, operators.shr = "//",
    "&", "|", "~", "<<", ">>"
end
local function name(value) return rawequal(value, object) and "object" or tostring(value) end
for event, operator in pairs(operators) do
  meta["__" .. event] = function(a, b) return event .. " " .. name(a) .. " " .. name(b), "dropped" end
  local source = ("local o, n = ... return o @ 1, 1 @ o, o @ 2.5, n @ o, 'x' @ o, o @ o"):gsub("@",
    { ["@"] = operator })
  local results = { run(source, object, 7) }
  for index, operands in ipairs { "object 1", "1 object", "object 2.5", "7 object", "x object", "object object" } do
    expect(results[index])(event .. " " .. operands)
  end
  expect(#results)(6)
end
expect("a" .. "b" .. object .. "c" .. "d")("abconcat object cd")

function meta.__unm() return "negated" end
function meta.__len() return "measured" end
expect(-object, #object)("negated", by_version { [501] = 0, [502] = "measured" })

local record, recorded = check.recorder()
function meta.__eq() record("eq") return 1 end
function meta.__lt() record("lt") return nil end
expect(object == sibling, object ~= sibling, object == object, object == 1, object < sibling, object > sibling)(
  true, false, true, false, false, false)
expect(recorded())("eq eq lt lt")
if check.version >= 505 then
  fails("attempt to compare two table values", function() return object <= sibling end)
else
  expect(object <= sibling, recorded())(true, "lt")
end
function meta.__le() record("le") return false end
expect(object >= sibling, recorded())(false, "le")
expect(object == {}, recorded())(check.version >= 503, by_version { [501] = "", [503] = "eq" })
if check.version >= 502 then
  function meta.__lt(a, b) record(name(a) .. "<" .. name(b)) end
  expect(object < 1, object > 1, 2.5 < object, recorded())(
    false, false, false, "object<1 1<object 2.5<object")
else
  fails("attempt to compare table with number", function() return object < 1 end)
end

function meta.__call(self, ...) return name(self), ... end
expect(object(1, nil))("object", 1, nil)
expect(pcall(object, 2))(true, "object", 2)

-- Lookups follow a chain, and notice every change to it.
local base = { inherited = "base" }
local class = setmetatable({}, { __index = base })
local instance_meta = { __index = class }
local instance = setmetatable({}, instance_meta)
local function lookup() return instance.inherited end
expect(lookup(), lookup())("base", "base")
class.inherited = "class"
expect(lookup())("class")
instance.inherited = false
expect(lookup())(false)
instance.inherited, class.inherited = nil, nil
expect(lookup())("base")
function instance_meta.__index(_, key) return key end
expect(lookup(), instance[1])("inherited", 1)
instance_meta.__index = nil
expect(lookup())(nil)
rawset(instance_meta, "__index", base)
expect(lookup())("base")

-- Stores consult __newindex only for absent keys, holes in the array included.
local store = {}
local front = setmetatable({ 1, nil, 3, present = 1 }, { __newindex = store })
front[1], front[2], front.present, front.absent = "a", "b", "c", "d"
front.present = nil
front.present = "e"
expect(front, store)({ "a", nil, 3 }, { nil, "b", absent = "d", present = "e" })

local loop = {}
setmetatable(loop, { __index = loop, __newindex = loop })
fails("loop", function() return loop.x end)
fails("loop", function() loop.x = 1 end)

-- Other types have one metatable each.
for _, value in ipairs { 1, true, print } do
  debug.setmetatable(value, { __index = function(_, key) return key end, __len = function() return 0 end })
  expect(value.key, #value)("key", 0)
  debug.setmetatable(value, nil)
end
