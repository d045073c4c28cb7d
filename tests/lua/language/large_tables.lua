-- no-stress: the tables must be large
-- Large tables keep their entries whatever pattern their keys have, as they grow, churn and shrink.
local COUNT = 20000
local floor = math.floor

local objects = {}
for index = 1, 3 * COUNT do objects[index] = index % 3 == 0 and function() return index end or {} end

local patterns = {
  negative = function(index) return -index end,
  around_zero = function(index) return index - floor(COUNT / 2) end,
  odd_stride = function(index) return index * 1001 end,
  uneven_stride = function(index) return index * 100 + index * index % 97 end,
  high_bits = function(index) return index * 2 ^ 32 end,
  extremes = function(index) return (index % 2 * 2 - 1) * (2 ^ 63 - index * 2048) end,
  packed = function(index) return index % 50 * 65536 + floor(index / 50) end,
  halves = function(index) return index + 0.5 end,
  eighths = function(index) return (index - 5000) / 8 end,
  tiny = function(index) return index * 2 ^ -1074 end,
  reciprocals = function(index) return 1 / index end,
  with_infinities = function(index) return index % 30000 == 0 and (index - 45000) / 0 or index + 0.5 end,
  huge = function(index) return index * 1e303 end,
  clusters = function(index) return floor(index / 20) + 0.5 + index % 20 * 1e-9 end,
  objects = function(index) return objects[index] end,
  all_kinds = function(index)
    return ({ -index, index + 0.25, objects[index], "k" .. index })[index % 4 + 1]
  end,
}

local function check_holds(map, key_for, first, last, name)
  local count = 0
  for key, index in pairs(map) do
    assert(key_for(index) == key, name)
    count = count + 1
  end
  assert(count == last - first + 1, name)
  for index = 1, 3 * COUNT do
    assert(map[key_for(index)] == (index >= first and index <= last and index or nil), name)
  end
end

for name, key_for in pairs(patterns) do
  local map = {}
  for index = 1, COUNT do map[key_for(index)] = index end
  check_holds(map, key_for, 1, COUNT, name)
  for index = COUNT + 1, 3 * COUNT do
    map[key_for(index)], map[key_for(index - COUNT)] = index, nil
  end
  check_holds(map, key_for, 2 * COUNT + 1, 3 * COUNT, name)
end

-- A long array that shrinks keeps its start, and hands its other values to the hash part.
for _, kept in ipairs { 0, 100, 2 ^ 14, 2 ^ 15 - 7 } do
  local list, size = {}, 2 ^ 17
  local function stays(index) return index <= kept or index % 37 == 0 end
  for index = 1, size do list[index] = index % 2 == 0 and index or tostring(index) end
  for index = 1, size do
    if not stays(index) then list[index] = nil end
  end
  list[-1] = true
  collectgarbage()
  for index = 1, size do
    assert(list[index] == (stays(index) and (index % 2 == 0 and index or tostring(index)) or nil))
  end
end
