-- An upvalue that no code assigns can still change, by debug.setupvalue or debug.upvaluejoin.
local factor, other = 2, 7
local function scale(x) return x * factor end
local function donor() return other end

local function run(turns, action)
  local sum = 0
  for i = 1, turns do
    if i == 40001 then action() end
    sum = sum + scale(1)
  end
  return sum
end

assert(run(50000, function() end) == 100000)
assert(run(50000, function() debug.setupvalue(scale, 1, 3) end) == 80000 + 30000)
assert(factor == 3)
assert(run(50000, function() debug.upvaluejoin(scale, 1, donor, 1) end) == 120000 + 70000)
assert(factor == 3)
-- abi: 5.2 5.3 5.4 5.5
