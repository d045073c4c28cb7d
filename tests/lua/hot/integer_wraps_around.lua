-- Integer arithmetic wraps at 64 bits, so x + 1 > x and x * 2 // 2 == x cannot be assumed.
local function facts(x)
  return x + 1 > x, x * 2 // 2 == x, math.abs(x) >= 0, -x ~= x
end

for i = 1, 50000 do
  local a, b, c, d = facts(i)
  assert(a and b and c and d)
end

local a, b, c, d = facts(math.maxinteger)
assert(not a and not b and c and d)
a, b, c, d = facts(math.mininteger)
assert(a and not b and not c and not d)
a, b, c, d = facts((1 << 31) - 1)
assert(a and b and c and d)

local counter = math.maxinteger - 49999
for _ = 1, 50000 do counter = counter + 1 end
assert(counter == math.mininteger and math.type(counter) == "integer")
-- abi: 5.3 5.4 5.5
