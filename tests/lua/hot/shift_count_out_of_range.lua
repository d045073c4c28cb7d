-- Shifts are logical, give zero from 64 places on, and turn round for a negative count.
local function shifts(value, places) return value << places, value >> places end

for i = 1, 50000 do
  local left, right = shifts(i, i % 8)
  assert(left >> (i % 8) == i and right <= i)
end

local function check(value, places, left, right)
  local got_left, got_right = shifts(value, places)
  assert(got_left == left and got_right == right)
end
check(-1, 1, -2, math.maxinteger)
check(-1, 63, math.mininteger, 1)
check(-1, 64, 0, 0)
check(-1, 1 << 32, 0, 0)
check(8, -2, 2, 32)
check(-1, math.mininteger, 0, 0)
check(8.0, 1.0, 16, 4)
assert(not pcall(shifts, 8.5, 1))
assert(not pcall(shifts, 2.0 ^ 63, 1))
-- abi: 5.3 5.4 5.5
