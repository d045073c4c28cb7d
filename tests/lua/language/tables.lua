-- Keys of every type, length and traversal, as a table grows and shrinks.
local check = require "check"
local expect, fails, collect = check.expect, check.fails, check.collect

local keys = { true, false, 0, -1, 1, 2 ^ 40, 0.5, 1 / 0, "", "1", ("k"):rep(100), print, check,
  io.stdout, coroutine.create(expect) }
local map = {}
for index = 1, #keys do map[keys[index]] = index end
for index = 1, #keys do expect(map[keys[index]])(index) end
expect(#collect(pairs(map)), map[nil], map[0 / 0], map[-0.0], map[("k"):rep(100)])(#keys, nil, nil, 3, 11)
fails("index is nil", function() map[nil] = 1 end)
fails("index is NaN", function() map[0 / 0] = 1 end)

local list = {}
for length = 1, 70 do
  list[#list + 1] = length
  expect(#list)(length)
end
expect(collect(pairs(list)))(list)
for length = 69, 0, -1 do
  list[#list] = nil
  expect(#list)(length)
end

local backward = {}
for index = 70, 1, -1 do backward[index] = index end
expect(#backward, #{ n = 1 }, #{ nil }, #{ 1, 2, nil })(70, 0, 0, 2)

-- A traversal may change and clear the fields that exist, even across collections.
local shrinking, visited = {}, 0
for index = 1, 40 do shrinking[index], shrinking[{}], shrinking["key" .. index] = 1, 1, 1 end
for key in pairs(shrinking) do
  shrinking[key] = 2
  shrinking[key] = nil
  visited = visited + 1
  if visited % 10 == 0 then collectgarbage() end
end
expect(visited, next(shrinking))(120, nil)

-- Random stores agree with a model that has only string keys.
local seed, actual, model = 1, {}, {}
for step = 1, 1500 do
  seed = seed * 16807 % 2147483647
  local key = seed % 3 == 0 and seed % 50 + 0.5 or seed % 90 - 10
  local value = seed % 7 > 2 and step or nil
  actual[key], model[tostring(key)] = value, value
  local border = #actual
  assert((border == 0 or actual[border]) and not actual[border + 1])
end
local copy = {}
for key, value in pairs(actual) do copy[tostring(key)] = value end
expect(copy)(model)

-- One access site sees tables of many shapes.
local function get(object) return object.field end
expect(get({ field = 1 }), get({ a = 0, b = 0, field = 2 }), get({}), get({ field = 3 }), get("text"))(
  1, 2, nil, 3, nil)

-- The first `#` of a list that grew with a hole finds the border that the reference finds.
local grown = { 1, 2, 3 }
grown[4] = 4
grown[6] = 6
check.expect(#grown)(check.by_version { [501] = 6, [505] = 4 })
