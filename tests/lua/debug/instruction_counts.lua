-- A count hook sees as many instructions as in the reference, from source and from a dump.
-- no-stress: a long constructor under a hook
local check = require "check"
local expect = check.expect

local metatable = {}
for event in ("add sub mul unm lt le eq concat index newindex call"):gmatch("%a+") do
  metatable["__" .. event] = function() return "result" end
end
object, other = setmetatable({}, metatable), setmetatable({}, metatable)

-- More items than a list instruction can number, and more constants than an operand can name.
local fillers = { items = ("1,"):rep(26000), constants = "" }
for index = 1, 300 do fillers.constants = fillers.constants .. index .. ".125," end

local function instructions(body)
  local count, thread = 0, coroutine.create(body)
  debug.sethook(thread, function() count = count + 1 end, "", 1)
  assert(coroutine.resume(thread))
  return count
end

-- The counts in each version from 5.1 to 5.5, and the source.
for _, case in ipairs {
  { 206, 206, 206, 305, 305, "for i = 1, 100 do if i > 250 then x = i end end" },
  { 56, 56, 56, 75, 75, "for i = 1, 10 do if 0.5 < i and i <= 1e10 and 'a' ~= i then x = i end end" },
  { 11, 11, 11, 15, 15, "local s = 'm' x = s < 'z', 'a' >= s, 1 < 2, nil == false" },
  { 11, 11, 11, 19, 19, "local a = 3 x = 1 - a, 2 / a, 7 % a, 2 ^ a, a - 1, a % 1000, '1' + a, a * '2'" },
  { 14, 14, 14, 22, 22, "local t = {} t[1000], t[-1], t[0.5], t[true] = 1, 2, 3, 4 x = t[1000], t[-1], t[0.5], t[true]" },
  { 4, 4, 4, 7, 7, "local t = {} t.a_name_that_is_too_long_to_be_a_short_string = a_name_that_is_too_long_to_be_a_short_string" },
  { 20, 14, 14, 21, 21, "local t, k = {}, 1; (function() t[k], t[2], t.x = t[k], t[300], t[true] end)()" },
  { 28, 28, 28, 32, 32, "x = object + 1, 1 - object, object * object, -object, object.key, object(1)" },
  { 24, 24, 24, 24, 24, "x = object < object, object <= object, object == other; object.key = 1" },
  { 13, 13, 13, 15, 15, "local a, b = 'a', 'b' a = a .. b .. 1 b = a .. object .. b" },
  { 4, 5, 5, 5, 5, "local a, b local c = nil return a, b, c" },
  { 7, 9, 9, 9, 9, "local f, up f = function() return up, f end f()" },
  { 12, 12, 12, 12, 12, "local function f(a, ...) return a end local function g(...) return ... end f(1, 2) return g(3)" },
  { 14, 14, 14, 14, 14, "local i = 0 repeat i = i + 1 until i > 5" },
  { 51, 38, 38, 51, 51, "local i = 0 repeat local j = i x = function() return j end i = i + 1 until j > 5" },
  { 24, 22, 22, 22, 23, "for i = 1, 5 do local j = i x = function() return j end if i == 3 then break end end" },
  { 28, 28, 28, 28, 28, "for k, v in ipairs { 1, 2, 3 } do x = k end for k in function(_, k) return not k or nil end do end" },
  { 12, 12, 12, 12, 12, "local a, b = 1, nil x = a and b or not a, a == b, not (a and b)" },
  { 15, 15, 15, 15, 15, "x = { 1, 2, y = 3, [4] = 5, select(1, 6, 7) } x = {}" },
  { 26523, 26523, 26523, 26523, 26523, "x = { @items }" },
  { 327, 328, 328, 326, 326, "local t = { @constants } t.y, t[1.5] = t[1] + 0.25, t[2] == nil x = t[1] < 0.75" },
} do
  local compiled = assert(check.compile((case[6]:gsub("@(%a+)", fillers))))
  local count = case[check.version - 500]
  expect(case[6], instructions(compiled))(case[6], count)
  expect(case[6], instructions(assert(check.compile(string.dump(compiled)))))(case[6], count)
end

-- A yield in a comparison's metamethod makes the jump that follows an instruction of its own.
if check.version >= 502 then
  local function with_comparison(handler)
    local count, left = 0, setmetatable({}, { __lt = handler })
    local thread = coroutine.create(function() if left < 1 then x = 1 end end)
    debug.sethook(thread, function() count = count + 1 end, "", 1)
    while coroutine.resume(thread, false) do end
    return count
  end
  expect(with_comparison(coroutine.yield))(with_comparison(rawequal) + 1)
end

-- A bit operation on whole floats takes no more instructions than one on integers.
if check.version >= 503 then
  local function with_operand(text)
    return instructions(check.compile("local a = " .. text .. " x = a & a, a | 1000, a >> 1"))
  end
  expect(with_operand "3.0")(with_operand "3")
end
