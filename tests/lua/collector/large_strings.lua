-- no-stress: it fills the heap
-- Large strings from the libraries do not pile up under a collector that a host has tuned.
local check = require "check"

local live, parts = {}, {}
for index = 1, 2e4 do live[index] = { index } end
for index = 1, 200 do parts[index] = ("x"):rep(1000) end
local text = table.concat(parts)

local builders = {
  function(index) parts[1] = index return table.concat(parts) end,
  function(index) return tostring(index):rep(1e5) end,
  function(index) return (text:gsub("^x", index)) end,
}

check.set_collector("pause", 100)
check.set_collector("stepmul", 400)
for number, build in ipairs(builders) do
  collectgarbage()
  for index = 1, 400 do
    build(index)
    assert(collectgarbage("count") < 30 * 1024, number)
  end
end
assert(#live == 2e4)
