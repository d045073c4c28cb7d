-- no-stress: the collector decides when the key of a removed entry is forgotten
-- Where the reference traverses a table in the same order in every run, that is the order.
local check, histories = require "check", require "histories"

local function order(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  return table.concat(keys, " ")
end

local sparse = {}
for key = 101, 110 do sparse[key] = true end
assert(order(sparse) == check.by_version {
  [501] = "103 107 104 108 101 105 109 102 106 110",
  [502] = "102 106 110 103 107 104 108 101 105 109",
  [503] = "101 102 103 104 105 106 107 108 109 110",
  [504] = "105 106 107 108 109 110 101 102 103 104" })

if _VERSION == "Lua 5.1" then
  assert(order { id = 1, name = 2, class = 3, href = 4, title = 5 } == "name id class href title")
  local zeros = { [tonumber "-0"] = 1 }
  zeros[0] = 2
  assert(order(zeros) == "-0" and zeros[0] == 2)
end

local function digest(text)
  local sum = 0
  for index = 1, #text do sum = (sum * 257 + text:byte(index)) % 1000000007 end
  return sum
end

-- What the reference gives for batches of generated tables. To see where one differs, run
-- tests/differential.
local RECORDED = check.by_version {
  [501] = { 604584875, 559288563, 142477285, 491716410, 509085438, 723217699, 25862140, 424486887 },
  [502] = { 585662015, 114438172, 185399727, 257401138, 303608610, 743398364, 430068671, 316388847 },
  [503] = { 71836655, 58064957, 605376681, 697923390, 962014717, 344007341, 923375631, 131038233 },
  [504] = { 884214003, 287879348, 164083881, 453083661, 758348825, 195232119, 292190803, 932229327 },
  [505] = { 251177575, 993272224, 618386050, 707811512, 874889909, 847348098, 860270208, 726919398 },
}
local BATCH = 25

for batch, recorded in ipairs(RECORDED) do
  local sum = 0
  collectgarbage()
  collectgarbage("stop")
  for seed = batch * BATCH + 1, (batch + 1) * BATCH do
    local cold, warming, warm = histories(seed)
    assert(cold == warming and cold == warm, seed)
    sum = digest(sum .. cold)
  end
  assert(sum == recorded, batch)
end
