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

  -- 5.5 does not count the strings that come from a buffer.
  local large = ("x"):rep(2 ^ 20) .. "x"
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
-- In 5.5 a large step does no more than a small one.
if check.version <= 504 then expect(check.step(100000))(true) end
expect(collectgarbage("collect"))(0)

local pause, multiplier = check.set_collector("pause", 300), check.set_collector("stepmul", 400)
expect(check.set_collector("pause", pause), check.set_collector("stepmul", multiplier))(300, 400)
fails("invalid option 'everything'", collectgarbage, "everything")

if check.version >= 502 then
  expect(collectgarbage("isrunning"), collectgarbage("stop"), collectgarbage("isrunning"))(true, 0, false)
end
if check.version >= 504 then
  expect(collectgarbage("generational"), collectgarbage("generational"), collectgarbage("incremental"))(
    "incremental", "generational", "generational")
end
