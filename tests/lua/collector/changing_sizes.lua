-- no-stress: the heap must be large
-- Objects of ever other sizes and kinds, of which a few survive, come to share pages and stay intact.
local function text(size, seed) return (seed .. ","):rep(size):sub(1, size) end

local makers = {
  function(size, seed)
    local string = text(size, seed)
    return function() return string == text(size, seed) end
  end,
  function(size, seed)
    local list, length = {}, math.ceil(size / 9)
    for index = 1, length do list[index] = seed + index end
    return function() return #list == length and list[1] == seed + 1 and list[length] == seed + length end
  end,
  function(size, seed)
    local map, count = { first = { seed } }, math.ceil(size / 24)
    for index = 1, count do map[-index] = seed end
    return function() return map.first[1] == seed and map[-count] == seed end
  end,
}

local function run_phases()
  local survivors = {}
  for phase, size in ipairs { 30, 200, 90, 700, 17, 3000, 250, 7900, 130, 20000, 50 } do
    local all, make = {}, makers[phase % #makers + 1]
    for seed = 1, math.floor(4e6 / (size + 150)) do all[seed] = make(size + seed % 3, seed) end
    for _, is_intact in ipairs(all) do assert(is_intact()) end
    for index = 1, #all, 5 * phase do survivors[#survivors + 1] = all[index] end
    for index, is_intact in ipairs(survivors) do
      assert(is_intact())
      if index % 7 == phase % 7 then survivors[index] = survivors[1] end
    end
    all = nil
    if phase % 2 == 1 then collectgarbage() end
  end
end

local function count_after_collection()
  for _ = 1, 12 do collectgarbage() end
  return collectgarbage("count")
end

local before = count_after_collection()
run_phases()
if require("check").has_generations then
  collectgarbage("generational")
  run_phases()
end
assert(math.abs(count_after_collection() - before) < 64)
