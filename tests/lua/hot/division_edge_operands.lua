-- Integer division floors, survives mininteger // -1, and raises for zero only when it is reached.
local function divide(a, b) return a // b, a % b, a // 8, a % 8 end
local function guarded(turns, divisor)
  local sum = 0
  for _ = 1, turns do
    if divisor ~= 0 then sum = sum + 100 // divisor end
  end
  return sum
end

for i = 1, 50000 do
  local q, r = divide(i, 7)
  assert(q * 7 + r == i and guarded(2, 5) == 40)
end

assert(table.concat({ divide(-9, 7) }, " ") == "-2 5 -2 7")
assert(table.concat({ divide(9, -7) }, " ") == "-2 -5 1 1")
local q, r = divide(math.mininteger, -1)
assert(q == math.mininteger and r == 0)
assert(not pcall(divide, 1, 0))
assert(divide(1, 0.0) == math.huge)
assert(select(2, divide(-1.0, math.huge)) == math.huge)
assert(guarded(50000, 0) == 0)
-- abi: 5.3 5.4 5.5
