-- Heaps on which a collection would be quadratic if it went over them until nothing changed. They are
-- large enough that it would then take many minutes.
-- no-stress: builds large heaps
-- no-reference: it is quadratic on them
local check = require "check"
local expect, count = check.expect, check.count

local LINKS, HALF = 100000, 50000
local weak_keys = { __mode = "k" }

-- Builds a chain in which each key is reached only through the entry before, and then lets it go.
local function try_chain(table_count, wrap)
  local tables, first = {}, {}
  for index = 1, table_count do tables[index] = setmetatable({}, weak_keys) end
  local function entries()
    local total = 0
    for _, each in ipairs(tables) do total = total + count(each) end
    return total
  end
  coroutine.wrap(function()
    local key = first
    for link = 1, LINKS do
      local next_key = {}
      tables[link * 7 % table_count + 1][key] = wrap(next_key, link)
      tables[1][{}] = { key }
      key = next_key
    end
  end)()
  collectgarbage()
  expect(entries())(LINKS)
  first = nil
  collectgarbage()
  expect(entries())(0)
end

if check.version >= 502 then
  try_chain(1, function(key) return { key } end)
  try_chain(LINKS, function(key) return key end)
  try_chain(100, function(key) return function() return key end end)
  try_chain(2, function(key, link)
    local holder = { key }
    for index = 2, link % 1000 == 0 and 2000 or 0 do holder[index - 1], holder[index] = false, key end
    return holder
  end)

  -- Each table of the chain is itself reached through the one before, and all share one more key.
  local first, shared, reached = {}, {}, setmetatable({}, { __mode = "v" })
  local head = setmetatable({}, weak_keys)
  coroutine.wrap(function()
    local current, key = head, first
    for _ = 1, HALF do
      local following, middle, next_key = setmetatable({}, weak_keys), {}, {}
      current[key], current[middle], current[shared] = { middle }, { following, next_key }, {}
      reached[#reached + 1] = current[shared]
      current, key = following, next_key
    end
    current[key], shared = shared, nil
  end)()
  collectgarbage()
  expect(count(reached), next(head) ~= nil, type(first))(HALF, true, "table")
end

-- Each closure is held by a variable of a coroutine that nothing holds.
local last = function() return nil end
for _ = 1, HALF do
  last = coroutine.wrap(function(previous) coroutine.yield(function() return previous end) end)(last)
end
collectgarbage()
local length = 0
while last do last, length = last(), length + 1 end
expect(length)(HALF + 1)

-- Many tables share a long mode, which 5.4 and 5.5 ignore.
local long_mode, tables = { __mode = ("-"):rep(2 ^ 25) .. "v" }, {}
for index = 1, LINKS do tables[index] = setmetatable({ {} }, long_mode) end
collectgarbage()
expect(tables[1][1] == nil)(check.version < 504)
