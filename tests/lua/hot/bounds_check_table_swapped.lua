-- A bounds check must be made again when the loop goes on with a shorter table or a wilder index.
local long, short = {}, { 1 }
for i = 1, 60000 do long[i] = 1 end

local function count(turns, moment, offset)
  local list, shift, found = long, 0, 0
  for i = 1, turns do
    if list[i + shift] then found = found + 1 end
    if i == moment then
      if offset then shift = offset else list = short end
    end
  end
  return found
end

for _ = 1, 20000 do assert(count(5, 0) == 5) end
assert(count(60000, 0) == 60000)
assert(count(60000, 50000) == 50000)
for _, offset in ipairs { -1000000, 0x80000000, 0x100000000, -0x100000000, 0x7fffffffffffffff, 0.5 } do
  assert(count(60000, 50000, offset) == 50000)
end
-- abi: 5.2 5.3 5.4 5.5
