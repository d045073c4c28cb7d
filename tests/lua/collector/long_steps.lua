-- A host that stops the collector and asks for a few long steps gets through a cycle in about as many of
-- them as on the reference, also when most of the heap awaits finalizers.
-- no-stress: the heap is large
local check = require "check"

if check.version >= 504 then collectgarbage("incremental") end

local finalized = 0
local first = check.finalized(function() finalized = finalized + 1 end)
local function another() return newproxy and newproxy(first) or setmetatable({}, getmetatable(first)) end

collectgarbage()
collectgarbage("stop")
for _ = 1, 200000 do another() end
local steps = 0
while finalized == 0 do
  check.step(1024)
  steps = steps + 1
end
assert(steps <= check.by_version { [501] = 6, [505] = 170 }, steps)
