-- New objects that hot code stores in old tables and closed upvalues must survive the collector.
local function cell()
  local value
  return function(new) local old = value value = new or old return old end
end

for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local lists, records, cells = {}, {}, {}
  for slot = 1, 500 do lists[slot], records[slot], cells[slot] = { 0 }, { item = 0 }, cell() end
  collectgarbage()
  for i = 1, 60000 do
    local slot = i % 500 + 1
    if i > 500 then
      assert(lists[slot][1][1] == i - 500 and records[slot].item == "n" .. i - 500)
      assert(cells[slot]()[1] == i - 500 and getmetatable(lists[slot]).stamp == i - 500)
    end
    lists[slot][1], records[slot].item = { i }, "n" .. i
    cells[slot]({ i })
    setmetatable(lists[slot], { stamp = i })
  end
end
-- abi: 5.2 5.4 5.5
