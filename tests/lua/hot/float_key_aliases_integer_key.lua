-- A store at a float key with an integer value must be seen by a read at that integer, -0.0 included.
local function exchange(t, written, read, value)
  local before = t[read]
  t[written] = value
  return before, t[read]
end

local t = { [0] = "zero", "one", "two", [0x20000000000000] = "far" }
for i = 1, 50000 do
  local before, after = exchange(t, 1.5, 2, i)
  assert(before == "two" and after == "two")
end

assert(select(2, exchange(t, 2.0, 2, "a")) == "a")
assert(select(2, exchange(t, -0.0, 0, "b")) == "b")
assert(select(2, exchange(t, 2.0 ^ 53, 0x20000000000000, "c")) == "c")
assert(select(2, exchange(t, "2", 2, "d")) == "a")
assert(not pcall(exchange, t, 0 / 0, 2, "e"))
for key in pairs(t) do assert((math.type or type)(key) ~= "float" or key == 1.5) end
-- abi: 5.2 5.3 5.4 5.5
