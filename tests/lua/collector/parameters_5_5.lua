-- The collector's parameters in 5.5, and major collections that take many steps.
-- abi: 5.5
-- no-stress: counts steps
local check = require "check"
local expect, fails = check.expect, check.fails

local function param(...) return collectgarbage("param", ...) end

collectgarbage("incremental")

for name, default in pairs { minormul = 20, majorminor = 50, minormajor = 68, pause = 250, stepmul = 200, stepsize = 9600 } do
  expect(name, param(name), param(name, -1), param(name))(name, default, default, default)
  -- A value is kept in one byte.
  for value, kept in pairs { [0] = 0, [1] = 1, [100] = 100, [160] = 156, [1234] = 1200, [0x7fffffff] = 396800 } do
    param(name, value)
    expect(name, param(name))(name, kept)
  end
  param(name, name == "minormajor" and 70 or default)
end
fails("invalid option 'speed'", param, "speed")
fails("string expected, got no value", param)
for _, option in ipairs { "setpause", "setstepmul" } do fails("invalid option", collectgarbage, option, 100) end
expect(collectgarbage("incremental", 100, 400), param "pause", param "stepmul")("incremental", 250, 200)

local live = {}
for index = 1, 20000 do live[index] = { index } end

local function steps_to_a_cycle(size)
  local previous, steps = param("stepsize", size), 1
  collectgarbage()
  while not collectgarbage("step") do steps = steps + 1 end
  param("stepsize", previous)
  return steps
end
assert(steps_to_a_cycle(1000) > 5 * steps_to_a_cycle(20000))
expect(steps_to_a_cycle(0))(1)

-- Old garbage outlives minor collections. Growth starts a major one, which is not done in one step.
collectgarbage("generational")
local old = setmetatable({ { "old" } }, { __mode = "v" })
local holder = { old[1] }
collectgarbage()
holder[1] = nil
for _ = 1, 5 do collectgarbage("step") end
assert(old[1])

collectgarbage("stop")
for index = 1, 60000 do live[#live + 1] = { index } end
local steps = 0
repeat
  steps = steps + 1
  live[steps] = { steps }
  collectgarbage("step")
until not old[1] or steps == 20000
assert(steps > 10 and steps < 20000, steps)
expect(collectgarbage("generational"))("generational")
for index = 1, 20000 do assert(live[index][1] == index) end

-- With `minormajor` at zero there is no major collection.
old[1] = { "old" }
holder[1] = old[1]
collectgarbage()
holder[1] = nil
param("minormajor", 0)
for index = 1, 200000 do live[#live + 1] = { index } end
for _ = 1, 500 do collectgarbage("step") end
assert(old[1])

-- No setting stops it from finishing.
collectgarbage("restart")
live = nil
for _, mode in ipairs { "generational", "incremental" } do
  collectgarbage(mode)
  for _, pause in ipairs { 0, 100, 0x7ffffffe } do
    for _, multiplier in ipairs { 0, 1, 0x7ffffffe } do
      param("pause", pause)
      param("stepmul", multiplier)
      collectgarbage("step", math.maxinteger)
      collectgarbage()
    end
  end
end
expect(old[1])(nil)
