-- An object that was alive at one young collection is finalized even if the heap never grows again.
collectgarbage("generational")
collectgarbage()

local is_finalized = false
local function survive_one_collection()
  local object = setmetatable({}, { __gc = function() is_finalized = true end })
  collectgarbage("step", 0)
  return object ~= nil
end
assert(survive_one_collection())

local turns = 0
repeat
  local _ = {}
  turns = turns + 1
until is_finalized or turns == 5000000
assert(is_finalized)
-- abi: 5.4 5.5
-- no-stress: it is about the collections that come by themselves
