-- The options of collectgarbage, and the memory that comes back.
-- no-stress: counts on the collector being idle
local check = require "check"
local expect, fails = check.expect, check.fails

local function garbage(count)
  for _ = 1, count do local _ = { 1, 2, 3, 4 } end
end

check.in_each_collector_mode(function()
  collectgarbage()
  local baseline = collectgarbage("count")

  local large = ("x"):rep(2 ^ 20)
  assert(collectgarbage("count") > baseline + #large / 1024 - 1)
  large = nil
  for _ = 1, 8 do collectgarbage() end
  assert(collectgarbage("count") < baseline + 100)

  collectgarbage("stop")
  garbage(20000)
  assert(collectgarbage("count") > baseline + 1000)
  collectgarbage("restart")
  collectgarbage()

  garbage(200000)
  assert(collectgarbage("count") < baseline + 5000)

  local chain
  for _ = 1, 100000 do chain = { chain } end
  collectgarbage()
  local length = 0
  while chain do chain, length = chain[1], length + 1 end
  expect(length)(100000)
end)

repeat until collectgarbage("step")
expect(collectgarbage("step", 100000), collectgarbage("collect"))(true, 0)

local pause, multiplier = collectgarbage("setpause", 160), collectgarbage("setstepmul", 400)
expect(collectgarbage("setpause", pause), collectgarbage("setstepmul", multiplier))(160, 400)
fails("invalid option 'everything'", collectgarbage, "everything")

if check.version >= 503 then
  expect(collectgarbage("isrunning"), collectgarbage("stop"), collectgarbage("isrunning"))(true, 0, false)
end
if check.version >= 504 then
  expect(collectgarbage("generational"), collectgarbage("generational"), collectgarbage("incremental"))(
    "incremental", "generational", "generational")
end
