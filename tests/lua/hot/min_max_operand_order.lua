-- math.min and math.max keep the first argument on a tie or a NaN, with its sign and its subtype.
local min, max = math.min, math.max
local function both(a, b) return min(a, b), max(a, b) end

for i = 1, 50000 do
  local low, high = both(i + 0.5, 0.25)
  assert(low == 0.25 and high == i + 0.5)
end

local nan = 0 / 0
local low, high = both(nan, 1.0)
assert(low ~= low and high ~= high)
low, high = both(1.0, nan)
assert(low == 1 and high == 1)
low, high = both(0.0, -0.0)
assert(1 / low > 0 and 1 / high > 0)
low, high = both(-0.0, 0.0)
assert(1 / low < 0 and 1 / high < 0)
low, high = both(2, 2.0)
assert(tostring(low) == "2" and tostring(high) == "2")
-- abi: 5.2 5.3 5.4 5.5
