-- Hot reads of named varargs must follow their number and the type of the key, and indexing makes no table.
local function sum(...rest)
  local total = 0
  for i = 1, rest.n do total = total + (rest[i] or 0) end
  return total
end
local function pick(key, ...rest) return rest[key] end
local function resize(count, ...rest)
  rest[1], rest.n = count, count
  return sum(...)
end

for i = 1, 50000 do assert(sum(i, 1, 2) == i + 3 and pick(2, 0, i) == i and resize(2, 0, i, 9) == i + 2) end

assert(sum() == 0 and sum(nil, 0.5) == 0.5 and sum(table.unpack({ [5000] = 1 }, 1, 5000)) == 1)
assert(pick(2.0, 0, "b") == "b" and pick("n", 0, 0, 0) == 3)
assert(pick(0, 1) == nil and pick(2, 1) == nil and pick((1 << 32) + 1, 1) == nil and pick(nil, 1) == nil)
assert(resize(0, 5) == 0 and resize(300, 0, 1) == 301)
assert(not pcall(resize, -1) and not pcall(resize, 2.0))

collectgarbage("stop")
local before = collectgarbage("count")
for i = 1, 50000 do sum(i, 1, 2) end
assert(collectgarbage("count") - before < 500)
-- abi: 5.5
