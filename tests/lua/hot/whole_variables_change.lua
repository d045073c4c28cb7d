-- Variables that a hot loop has only known as small whole numbers, and that then are something else.
-- no-stress: long loops
local check = require "check"
local expect = check.expect

local zero = 0.0
local ODD_ONES = { 2.5, -zero, 2 ^ 31, -2 ^ 31 - 1, 2 ^ 32 + 1, 2 ^ 53, 2 ^ 63, math.huge }

-- A key that one way round the loop takes from a table.
local function follow(jumps, turns)
  local place, found = 1, 0
  for turn = 1, turns do
    if jumps[place] then found = found + 1 end
    if turn % 3 == 0 then place = jumps[turn] or place elseif turn % 3 == 1 then place = place * 1 end
  end
  return place, found
end

-- An invariant that is added to the counter.
local function shifted(offset, turns)
  local last, difference
  for turn = 1, turns do last, difference = turn + offset, offset - turn end
  return last, difference, offset
end

-- Equality with constants, which must not go by the bits for zero.
local function classify(values)
  local zeros, threes = 0, 0
  for index = 1, #values do
    local value = values[index]
    if value == 0 then zeros = zeros + 1 elseif 3.0 == value then threes = threes + 1 end
  end
  return zeros, threes
end

local TURNS = 30000
for _, odd in ipairs(ODD_ONES) do
  local jumps = {}
  for index = 1, TURNS - 3 do jumps[index] = index % 7 + 1 end
  expect(follow(jumps, TURNS))(jumps[TURNS - 3], TURNS)
  jumps[TURNS - 3] = odd
  local place, found = follow(jumps, TURNS)
  expect(place, 1 / place, found)(odd, 1 / odd, TURNS - 3)

  expect(shifted(5, TURNS))(TURNS + 5, 5 - TURNS, 5)
  local last, difference, offset = shifted(odd, TURNS)
  expect(last, difference, 1 / offset)(TURNS + odd, odd - TURNS, 1 / odd)
end

local values = {}
for index = 1, TURNS do values[index] = index % 4 + zero end
values[TURNS - 2], values[TURNS - 3] = -zero, zero / zero
expect(classify(values))(7501, 7500)
