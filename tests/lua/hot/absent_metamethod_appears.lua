-- A metamethod that was absent while the code got hot must take effect each time it is added.
local meta = {}
local a, b = setmetatable({ 1, false }, meta), setmetatable({}, meta)
local function probe()
  a.slot = 1
  local stored = rawget(a, "slot")
  rawset(a, "slot", nil)
  return #a, a == b, a[3], a[2], stored
end

for _ = 1, 3 do
  for _ = 1, 20000 do
    local length, equal, third, second, stored = probe()
    assert(length == 2 and not equal and third == nil and second == false and stored == 1)
  end
  meta.__len = function() return 9 end
  meta.__eq = function() return 0 end
  rawset(meta, "__index", function() return "filled" end)
  meta.__newindex = {}
  local length, equal, third, second, stored = probe()
  assert(length == 9 and equal == true and third == "filled" and second == false and stored == nil)
  for key in pairs(meta) do meta[key] = nil end
end
-- abi: 5.2 5.3 5.4 5.5
