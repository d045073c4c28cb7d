-- Pancake flipping: for every order of a stack, how many prefix reversals bring the smallest to the top.
local SIZE = 9

local function flips(order, scratch)
  for index = 1, SIZE do scratch[index] = order[index] end
  local count, top = 0, scratch[1]
  while top ~= 1 do
    local low, high = 1, top
    repeat
      scratch[low], scratch[high] = scratch[high], scratch[low]
      low, high = low + 1, high - 1
    until low >= high
    count, top = count + 1, scratch[1]
  end
  return count
end

--- Moves on to the next order in the dictionary, if there is one.
local function step(order)
  local pivot = SIZE - 1
  while pivot > 0 and order[pivot] > order[pivot + 1] do pivot = pivot - 1 end
  if pivot == 0 then return false end
  local larger = SIZE
  while order[larger] < order[pivot] do larger = larger - 1 end
  order[pivot], order[larger] = order[larger], order[pivot]
  local low, high = pivot + 1, SIZE
  while low < high do
    order[low], order[high] = order[high], order[low]
    low, high = low + 1, high - 1
  end
  return true
end

local order, scratch, most, total = {}, {}, 0, 0
for index = 1, SIZE do order[index] = index end
repeat
  local count = flips(order, scratch)
  total = total + count
  if count > most then most = count end
until not step(order)
print(most, total)
