-- A loop's accumulator may turn from an integer into a float or an object in the middle of the loop.
local function total(items)
  local sum = 0
  for i = 1, #items do sum = sum + items[i] end
  return sum
end

local items = {}
for i = 1, 50000 do items[i] = 2 end
for _ = 1, 20000 do assert(total { 1, 2 } == 3) end
assert(math.type(total(items)) == "integer")

items[40000] = "2"
assert(total(items) == 100000 and math.type(total(items)) == "integer")
items[40000] = 2.0
assert(total(items) == 100000 and math.type(total(items)) == "float")

local box = setmetatable({ n = 0 }, { __add = function(a, b)
  if type(a) == "number" then a, b = b, a end
  a.n = a.n + b
  return a
end })
items[40000] = box
assert(total(items) == box and box.n == 99998)
-- abi: 5.4 5.5
