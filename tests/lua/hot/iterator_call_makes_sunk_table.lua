-- A table that is not made yet must be made before an iterator is called. If that leaves compiled code, the
-- call starts again, and needs its control value.
local expect = require "check".expect

local function count_up(limit, ...)
  local last = ...
  if last < limit then return last + 1 end
end
local iterators = { count_up, function(...) return count_up(...) end, coroutine.wrap(function(...)
  local limit, last = ...
  while true do limit, last = coroutine.yield(count_up(limit, last)) end
end) }

local function walk(iterator, limit)
  local seen = {}
  for index in iterator, limit, 0 do seen[index] = index end
  return seen
end

for _, iterator in ipairs(iterators) do
  local total = 0
  for turn = 1, 6000 do total = total + #walk(iterator, turn % 3) end
  expect(total)(6000)
end
