-- Conditionals and the four loops.
local check = require "check"
local expect, fails = check.expect, check.fails

local function values(first, last, step)
  local seen = {}
  for value = first, last, step do seen[#seen + 1] = value end
  return seen
end
expect(values(1, 3, 1), values(3, 1, -1), values(1, 0, 1), values(0, 1, -1), values(1, 10, 4))(
  { 1, 2, 3 }, { 3, 2, 1 }, {}, {}, { 1, 5, 9 })
expect(values(0.0, 1, 0.5), values(1, 2.9, 1), values(1, -1 / 0, 1))({ 0.0, 0.5, 1.0 }, { 1, 2 }, {})
fails("'for' initial value", values, {}, 1, 1)
fails("'for' limit", values, 1, "x", 1)
fails("'for' step", values, 1, 1, nil)

-- The limit is read once, and the variable, where it can be assigned to, is a copy.
local limit, turns = 3, 0
for _ = 1, limit do limit, turns = 100, turns + 1 end
expect(turns)(3)
if check.version <= 504 then
  expect(check.run "local turns = 0 for index = 1, 3 do turns, index = turns + 1, 100 end return turns")(3)
end

local record, recorded = check.recorder()
for outer = 1, 3 do
  local inner = 0
  while true do
    inner = inner + 1
    if inner > outer then break elseif inner == 2 then record("two") else record(inner) end
  end
end
expect(recorded())("1 1 two 1 two 3")

turns = 0
repeat
  turns = turns + 1
  local is_done = turns == 3
until is_done
expect(turns)(3)

local function up_to(last, previous)
  if previous < last then return previous + 1, "extra" end
end
for index, extra, missing in up_to, 2, 0 do record(index .. extra .. tostring(missing)) end
expect(recorded())("1extranil 2extranil")
for index in setmetatable({}, { __call = function(_, ...) return up_to(...) end }), 2, 0 do record(index) end
expect(recorded())("1 2")
for key in next, { [false] = 1 } do record(key) end
for key in next, { "a", "b", "c" }, 1 do record(key) end
expect(recorded())("false 2 3")
fails("attempt to call a", function() for _ in 1 do end end)

-- A loop sees what its body does to the list.
local growing = { 1 }
for index in ipairs(growing) do growing[index + 1] = index < 20 and index + 1 or nil end
expect(#growing)(20)

if check.version < 504 then
  local function first(start, last)
    for value = start, last, 0 do return value end
    return "none"
  end
  expect(first(5, 1), first(5, 9), first(5, 1 / 0), first(5, -1 / 0))(5, "none", "none", check.version == 503 and 0 or 5)
end

if check.version >= 504 then
  local greatest, least = math.maxinteger, math.mininteger
  expect(values(greatest - 1, greatest, 1), values(least + 1, -1 / 0, -1), values(least, greatest, greatest))(
    { greatest - 1, greatest }, { least + 1, least }, { least, -1, greatest - 1 })
  fails("'for' step is zero", values, 1, 2, 0)
end
