-- Tables whose keys are neither names nor a sequence.
local rows = {}

local function large_map(key, size)
  return function()
    local keys, map, sum = {}, {}, 0
    for i = 1, size or 500000 do keys[i] = key(i) end
    for i = 1, #keys do map[keys[i]] = i end
    for _ = 1, 3 do
      for i = 1, #keys do sum = sum + map[keys[i]] end
    end
    return sum
  end
end

rows.object_keys = large_map(function() return {} end)
rows.float_keys = large_map(function(i) return i + 0.5 end)
-- Two coordinates in one key. A power of two gives a float, which `floor` turns into an integer.
-- The reference 5.3 hashes only the low bits, and so takes quadratic time.
rows.high_bit_keys = large_map(function(i)
  return math.floor(i / 1000) * math.floor(2 ^ 32) + i % 1000 * 65536
end, _VERSION == "Lua 5.3" and 5000 or 200000)

function rows.store_by_object()
  local map, object = {}, {}
  for i = 1, 5000000 do map[object] = i map[true] = i end
  return map[object] + map[true]
end

function rows.queue()
  local queue = {}
  for i = 1, 2100000 do queue[i] = i queue[i - 100000] = nil end
  return queue[2100000]
end

function rows.weak_key_cache()
  local cache, recent, sum = setmetatable({}, { __mode = "k" }), {}, 0
  for i = 1, 500000 do
    local object = { i }
    recent[i % 5000 + 1], cache[object] = object, i
    sum = sum + cache[recent[i * 7 % 5000 + 1] or object]
  end
  return sum
end

function rows.weak_value_cache()
  local cache, recent, sum = setmetatable({}, { __mode = "v" }), {}, 0
  for i = 1, 700000 do
    local id = i * 7919 % 50021 * 64
    local object = cache[id] or { id }
    recent[i % 5000 + 1], cache[id] = object, object
    sum = sum + object[1]
  end
  return sum
end

return rows
