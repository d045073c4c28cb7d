-- abi: 5.4
-- no-stress: it counts steps
-- no-reference: releases after 5.4.4 forgive the debt
-- A step of a stopped collector also pays for what was allocated since the last one.
collectgarbage("incremental")
local live = {}
for index = 1, 200000 do live[index] = { index } end

local function steps_to_a_cycle(tables_between_steps)
  collectgarbage()
  collectgarbage("restart")
  collectgarbage("stop")
  local steps = 0
  repeat
    for _ = 1, tables_between_steps do GARBAGE = {} end
    steps = steps + 1
  until collectgarbage("step", 1)
  return steps
end

assert(steps_to_a_cycle(2000) * 3 < steps_to_a_cycle(0))
assert(#live == 200000)
