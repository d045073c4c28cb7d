-- New objects that hot code stores in old tables and closed upvalues must survive the collector.
local SLOTS, STORES = 500, 60000
-- There the next allocation finds a store that lacked its barrier, so no cycle has to come by.
if require("check").is_stressed then SLOTS, STORES = 20, 6000 end

local function cell()
  local value
  return function(new) local old = value value = new or old return old end
end

for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local lists, records, cells = {}, {}, {}
  for slot = 1, SLOTS do lists[slot], records[slot], cells[slot] = { 0 }, { item = 0 }, cell() end
  collectgarbage()
  for i = 1, STORES do
    local slot = i % SLOTS + 1
    if i > SLOTS then
      assert(lists[slot][1][1] == i - SLOTS and records[slot].item == "n" .. i - SLOTS)
      assert(cells[slot]()[1] == i - SLOTS and getmetatable(lists[slot]).stamp == i - SLOTS)
    end
    lists[slot][1], records[slot].item = { i }, "n" .. i
    cells[slot]({ i })
    setmetatable(lists[slot], { stamp = i })
  end
end
-- abi: 5.2 5.4 5.5
