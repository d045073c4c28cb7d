-- A numeric loop must stop at the ends of the integers without wrapping, whatever its step.
local function walk(first, last, step)
  local turns, final = 0, nil
  for i = first, last, step do
    turns, final = turns + 1, i
    assert(turns <= 60000)
  end
  return turns, final
end

for i = 1, 20000 do assert(walk(i, i + 4, 1) == 5) end

local top, bottom = math.maxinteger, math.mininteger
local function check(turns, final, ...)
  local got_turns, got_final = walk(...)
  assert(got_turns == turns and got_final == final)
end
check(50000, top, top - 49999, top, 1)
check(50000, bottom, bottom + 49999, bottom, -1)
check(2, top - 3, top - 10, top, 7)
check(3, top - 1, bottom, top, top)
check(2, -1, top, bottom, bottom)
check(3, top, top - 2, math.huge, 1)
check(11, (1 << 31) + 5, (1 << 31) - 5, (1 << 31) + 5, 1)
check(0, nil, 1, 0 / 0, 1)
assert(not pcall(walk, 1, 2, 0))
-- abi: 5.4 5.5
