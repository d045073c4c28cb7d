-- An object that nothing reads must still be made and finalized once its metatable has __gc.
local finalized, sum = 0, 0
local Handle = {}
local function churn(turns)
  for i = 1, turns do
    local _ = setmetatable({ id = i }, Handle)
  end
end

for _ = 1, 20000 do churn(3) end
churn(50000)

Handle.__gc = function(handle)
  finalized, sum = finalized + 1, sum + handle.id
end
churn(50000)
collectgarbage()
collectgarbage()
assert(finalized == 50000 and sum == 50000 * 50001 / 2)
-- abi: 5.2 5.3 5.4 5.5
