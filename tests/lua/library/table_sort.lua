-- Sorting by every kind of comparison. The shortcuts for plain arrays must agree with a comparator.
local check = require "check"
local expect, fails = check.expect, check.fails

local seed = 7
local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit
end

local function less(a, b) return a < b end

for _, element in ipairs {
  function() return random(1000) - 500 end,
  function() return (random(1000) - 500) / 8 end,
  function() return random(2) == 0 and random(50) or random(50) + 0.5 end,
  function() return ("ab\0\200"):sub(random(4), random(5)) .. random(9) end,
  function() return ("x"):rep(38 + random(5)) .. random(9) end,
  function(index) return -index end,
  function() return 1 end,
} do
  for _, length in ipairs { 0, 1, 2, 3, 4, 7, 30, 130 } do
    local plain, compared = {}, {}
    for index = 1, length do
      plain[index] = element(index)
      compared[index] = plain[index]
    end
    table.sort(plain)
    table.sort(compared, less)
    expect(plain)(compared)
    for index = 2, length do assert(plain[index - 1] <= plain[index]) end
  end
end

local extremes = { 1 / 0, -1e-300, -1 / 0, 1e-300, -1.5, 0.5 }
table.sort(extremes)
expect(extremes)({ -1 / 0, -1.5, -1e-300, 1e-300, 0.5, 1 / 0 })

local by_rank = { __lt = function(a, b) return a.rank < b.rank end }
local objects = {}
for index, rank in ipairs { 3, 1, 2 } do objects[index] = setmetatable({ rank = rank }, by_rank) end
table.sort(objects)
expect(objects)({ { rank = 1 }, { rank = 2 }, { rank = 3 } })

-- Ties end up where the reference puts them.
local words = { "b1", "a1", "c1", "b2", "a2", "c2", "b3", "a3", "c3", "a4" }
table.sort(words, function(a, b) return a:byte() < b:byte() end)
expect(table.concat(words, " "))("a4 a3 a2 a1 b2 b3 b1 c2 c3 c1")

fails("invalid order function for sorting", table.sort, { 1, 2, 3, 4, 5 }, function() return true end)
fails("attempt to compare", table.sort, { 1, "a", 2 })
fails("function expected, got number", table.sort, { 1, 2 }, 3)

-- A comparator may empty the table and collect its elements.
local doomed = {}
for index = 1, 20 do doomed[index] = { rank = random(100) } end
local calls = 0
fails("attempt to index", table.sort, doomed, function(a, b)
  calls = calls + 1
  if calls == 8 then
    for index = 1, 20 do doomed[index] = nil end
    collectgarbage()
  end
  return a.rank < b.rank
end)
