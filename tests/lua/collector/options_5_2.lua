-- The options of `collectgarbage` in 5.2.
-- abi: 5.2
-- no-stress: counts on the collector being idle
local check = require "check"
local expect, fails = check.expect, check.fails

local kilobytes, bytes = collectgarbage("count")
expect(kilobytes * 1024 % 1024)(bytes)

for _, option in ipairs { "setpause", "setstepmul", "setmajorinc" } do
  expect(collectgarbage(option, 333), collectgarbage(option), collectgarbage(option, 200))(200, 333, 0)
end
expect(collectgarbage("generational"), collectgarbage("generational"), collectgarbage("incremental"))(0, 0, 0)
fails("number expected, got table", collectgarbage, "count", {})

check.in_each_collector_mode(function()
  -- A step leaves a stopped collector stopped.
  collectgarbage("stop")
  local weak = setmetatable({}, { __mode = "v" })
  coroutine.wrap(function() weak[1] = {} end)()
  for _ = 1, 3 do collectgarbage("step", 10000) end
  expect(weak[1], collectgarbage("isrunning"))(nil, false)
  expect(collectgarbage("restart"), collectgarbage("isrunning"))(0, true)

  -- Objects that grew old are freed too, in time.
  local window = {}
  for index = 1, 300000 do window[index % 5000 + 1] = { index } end
  assert(collectgarbage("count") < 8000)
end)

local function collect_raising(value)
  coroutine.wrap(function() check.finalized(function() error(value, 0) end) end)()
  collectgarbage()
end
expect(pcall(collect_raising, "text"))(false, "error in __gc metamethod (text)")
expect(pcall(collect_raising, {}))(false, "error in __gc metamethod (no message)")
