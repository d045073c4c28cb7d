-- A body too long for one unit of native code, with jumps between its far ends and an inner loop in its middle.
local check = require "check"

local stretch = ("sum = (sum + list[turn % 3 + 1]) % 1000 "):rep(60)
local run = check.run(([[
  return function(list, turns)
    local sum, turn = 0, 0
    while turn < turns do
      turn = turn + 1
      if turn % 5 > 0 then STRETCH for step = 1, turn % 3 do sum = sum + step end end
      if turn % 7 == 0 then STRETCH else sum = sum + 1 end
      STRETCH
    end
    return sum
  end]]):gsub("STRETCH", function() return stretch end) .. "")

local function model(list, turns)
  local sum = 0
  for turn = 1, turns do
    local function stretch() sum = (sum + 60 * list[turn % 3 + 1]) % 1000 end
    if turn % 5 > 0 then stretch() sum = sum + ({ 0, 1, 3 })[turn % 3 + 1] end
    if turn % 7 == 0 then stretch() else sum = sum + 1 end
    stretch()
  end
  return sum
end

assert(run({ 1, 2, 3 }, 15000) == model({ 1, 2, 3 }, 15000))
assert(run({ 1, 2.5, 3 }, 2000) == model({ 1, 2.5, 3 }, 2000))
-- no-stress: its model makes tables and closures in a long loop
