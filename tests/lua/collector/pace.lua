-- What the controls do to the number of steps and cycles. Each figure is the reference's, and ours
-- may be off by a factor of two. tests/pacing compares a whole grid.
-- no-stress: counts steps and cycles
local check = require "check"
local expect, by_version = check.expect, check.by_version

local function near(actual, figures)
  local wanted = by_version(figures)
  if actual > 2 * wanted or actual < wanted / 2 then error(actual .. " is far from " .. wanted, 2) end
end

local function configure(pause, multiplier)
  check.set_collector("pause", pause)
  check.set_collector("stepmul", multiplier)
  collectgarbage()
end

local function steps_to_a_cycle(kilobytes)
  local steps = 1
  while not check.step(kilobytes) do steps = steps + 1 end
  return steps
end

local function cycles_during(tables)
  local cycles, is_watching = 0, true
  local function watch()
    check.finalized(function()
      cycles = cycles + 1
      if is_watching then watch() end
    end)
  end
  watch()
  for index = 1, tables do local _ = { index } end
  is_watching = false
  return cycles
end

if check.version >= 504 then collectgarbage("incremental") end
local live = {}
for index = 1, 20000 do live[index] = { index } end

configure(200, 200)
near(cycles_during(300000), { [501] = 6, [502] = 3, [503] = 5, [504] = 10, [505] = 9 })
configure(200, 200)
near(steps_to_a_cycle(0), { [501] = 1294, [502] = 20332, [503] = 649, [504] = 1, [505] = 44 })
configure(200, 200)
near(steps_to_a_cycle(100), { [501] = 13, [502] = 50, [503] = 41, [504] = 20, [505] = 59 })
configure(100, 100)
near(cycles_during(300000), { [501] = 10, [502] = 3, [503] = 5, [504] = 2608, [505] = 19 })
-- 5.2 makes one cycle here, and we make several: a known difference.
configure(100, by_version { [501] = 5000, [504] = 40, [505] = 5000 })
if check.version ~= 502 then near(cycles_during(5000), { [501] = 7, [503] = 9, [504] = 12, [505] = 15 }) end

-- Marking ends although the program stores new objects in a large table faster than they are marked.
configure(100, by_version { [501] = 100, [504] = 4, [505] = 100 })
local has_ended, stores = false, 0
coroutine.wrap(function() check.finalized(function() has_ended = true end) end)()
repeat
  stores = stores + 1
  live[stores % #live + 1] = { stores }
until has_ended or stores == 200000
assert(has_ended)

-- In 5.1 and 5.5 a multiplier of zero lifts the limit on a step.
configure(200, 0)
near(steps_to_a_cycle(0), { [501] = 1, [502] = 20332, [503] = 649, [504] = 115, [505] = 1 })

-- A large table takes one step, however small.
for index = 1, 200000 do live[index] = index end
configure(200, 200)
if check.version < 505 then
  near(steps_to_a_cycle(0), { [501] = 18, [502] = 97, [503] = 14, [504] = 2 })
else
  -- The reference takes 3. Ours stop after about 32,000 values, which shows in so short a cycle.
  assert(steps_to_a_cycle(0) <= 2 * 3 + 200000 / 32768)
end

configure(200, 200)
expect(collectgarbage("step", 2 ^ 31 - 1))(check.version <= 504)
if check.version >= 503 then expect(collectgarbage("step", -2 ^ 31), collectgarbage("step", 1))(false, false) end

if check.version >= 504 then
  -- A young collection ends no cycle.
  collectgarbage("generational")
  expect(collectgarbage("step"), collectgarbage("step"), collectgarbage("step", 100000))(false, false, false)
  near(cycles_during(300000), { [504] = 25, [505] = 37 })
end

if check.version == 504 then
  -- While the heap grows, there are only major collections, and each but the first ends a cycle.
  local results = {}
  for round = 1, 3 do
    collectgarbage("stop")
    local target = 2.5 * collectgarbage("count")
    repeat live[#live + 1] = { 1, 2, 3, 4, 5, 6, 7, 8 } until collectgarbage("count") > target
    results[round] = collectgarbage("step", 1000000)
  end
  expect(results, collectgarbage("step"))({ false, true, true }, false)
end
