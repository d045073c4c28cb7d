-- An integer and a float must be compared exactly, not after rounding the integer to a float.
local function order(integer, float)
  if integer < float then return "less" end
  if integer == float then return "same" end
  if integer > float then return "more" end
  return "none"
end

for i = 1, 30000 do
  assert(order(i, i + 0.5) == "less")
  assert(order(i, i + 0.0) == "same")
  assert(order(i, i - 0.5) == "more")
end

assert(order((1 << 53) + 1, 2.0 ^ 53) == "more")
assert(order(-(1 << 53) - 1, -(2.0 ^ 53)) == "less")
assert(order(math.maxinteger, 2.0 ^ 63) == "less")
assert(order(math.mininteger, -(2.0 ^ 63)) == "same")
assert(order(math.mininteger, -math.huge) == "more")
assert(order(0, 0 / 0) == "none")
-- abi: 5.3 5.4 5.5
