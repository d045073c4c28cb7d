-- math.floor and math.ceil give an integer when one fits, and otherwise the float itself.
local function round(x) return math.floor(x), math.ceil(x), math.tointeger(x) end

for i = 1, 50000 do
  local down, up, exact = round(i + 0.5)
  assert(down == i and up == i + 1 and not exact)
end

local down, up, exact = round(-0.5)
assert(down == -1 and up == 0 and math.type(up) == "integer")
down, up, exact = round(2.0 ^ 63)
assert(math.type(down) == "float" and up == 2.0 ^ 63 and not exact)
down, up, exact = round(-(2.0 ^ 63))
assert(math.type(down) == "integer" and exact == math.mininteger)
down, up, exact = round(0 / 0)
assert(down ~= down and up ~= up and not exact)
down, up = round(math.maxinteger)
assert(down == math.maxinteger and up == math.maxinteger)
-- abi: 5.3 5.4 5.5
