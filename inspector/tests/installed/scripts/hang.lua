-- Hangs below a coroutine, a C function and a protected call, in a function that compiled code inlines.
local rules = {}

local function spin(limit)
  local count = 0
  while count < limit do count = (count + 1) % 1000 end
end

function rules.settle(order)
  local label = "order\27[2J " .. order.id
  for turn = 1, 30000 do spin(turn % 7) end
  ready()
  for turn = 1, math.huge do spin(turn * 2000) end
  return label
end

local function worker(id)
  pcall(get_unlisted(), function() rules.settle { id = id } end)
end

spawn [[
local function idle_worker() await_line() end
idle_worker()
]]
call_back(coroutine.wrap(worker), 42)
