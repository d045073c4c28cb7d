-- What weak tables keep and lose, in each mode of the collector.
local check = require "check"
local expect, by_version, count = check.expect, check.by_version, check.count

check.in_each_collector_mode(function()
  local kept = {}
  local values = setmetatable({ kept, {}, "text", 1, function() return kept end, lost = {} }, { __mode = "v" })
  local keys = setmetatable({ [kept] = {}, [{}] = 1, [("long"):rep(20)] = {}, {} }, { __mode = "k" })
  local both = setmetatable({ [kept] = {}, [{}] = kept, name = kept }, { __mode = "kv" })
  collectgarbage()
  expect(values[1] == kept, values[2], values[3], values[4], values.lost)(true, nil, "text", 1, nil)
  expect(count(keys), keys[kept], count(both))(3, {}, 1)

  -- A table that has survived collections still loses what is stored in it later.
  values.late = {}
  collectgarbage()
  expect(values.late)(nil)

  -- From 5.2 on, a value keeps its own key alive no longer.
  local ephemerons = setmetatable({}, { __mode = "k" })
  local function chain(length)
    local head = {}
    local key = head
    for _ = 1, length do
      ephemerons[key] = { next = {}, owner = key }
      key = ephemerons[key].next
    end
    return head
  end
  local head = chain(20)
  collectgarbage()
  expect(count(ephemerons), ephemerons[head].owner == head)(20, true)
  head = nil
  collectgarbage()
  expect(count(ephemerons))(by_version { [501] = 20, [502] = 0 })

  local threads = setmetatable({}, { __mode = "v" })
  threads[1] = coroutine.create(function() coroutine.yield() end)
  collectgarbage()
  expect(threads[1])(nil)
end)
