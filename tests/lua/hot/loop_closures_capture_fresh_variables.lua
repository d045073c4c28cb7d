-- Each turn has its own variables, also when only rare turns capture them and leave by goto or break.
local function run(turns, from)
  local getters = {}
  for i = 1, turns do
    local double = i * 2
    if i >= from then
      getters[#getters + 1] = function() return i, double end
      double = double + 1
      if i == from + 2 then break end
      goto continue
    end
    double = 0
    ::continue::
  end
  return getters
end

for _ = 1, 20000 do assert(#run(3, 10) == 0) end
local getters = run(60000, 50000)
assert(#getters == 3)
for offset, getter in ipairs(getters) do
  local i, double = getter()
  assert(i == 49999 + offset and double == i * 2 + 1)
end
-- abi: 5.2 5.3 5.4 5.5
