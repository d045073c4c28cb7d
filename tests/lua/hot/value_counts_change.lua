-- Hot calls must pad with nil and count varargs rightly when the number of values changes.
local function pass(...) return ... end
local function shape(...)
  local a, b, c = pass(...)
  return select("#", pass(...)), a, b, c, (select(-1, "none", ...))
end

for i = 1, 50000 do
  local count, a, b, c, last = shape(table.unpack { i, 2, 3 })
  assert(count == 3 and a == i and b == 2 and c == 3 and last == 3)
end

local count, a, b, c, last = shape()
assert(count == 0 and a == nil and b == nil and c == nil and last == "none")
count, a, b, c, last = shape(1, nil)
assert(count == 2 and a == 1 and b == nil and c == nil and last == nil)
count, a, b, c, last = shape(table.unpack({ 1, [5000] = "end" }, 1, 5000))
assert(count == 5000 and a == 1 and c == nil and last == "end")
local top = math.maxinteger or 2 ^ 31 - 1
count, a = shape(table.unpack({ [top] = "top" }, top, top))
assert(count == 1 and a == "top")
-- abi: 5.2 5.3 5.4 5.5
