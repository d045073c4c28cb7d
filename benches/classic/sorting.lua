-- Heapsort, and quicksort with a function for the order, both written in Lua.
local COUNT, ROUNDS = 20000, 9

local function sift(heap, parent, size)
  local value = heap[parent]
  while 2 * parent <= size do
    local child = 2 * parent
    if child < size and heap[child] < heap[child + 1] then child = child + 1 end
    if value >= heap[child] then break end
    heap[parent], parent = heap[child], child
  end
  heap[parent] = value
end

local function heapsort(list)
  for parent = math.floor(#list / 2), 1, -1 do sift(list, parent, #list) end
  for size = #list, 2, -1 do
    list[1], list[size] = list[size], list[1]
    sift(list, 1, size - 1)
  end
end

local function quicksort(list, low, high, precedes)
  if low >= high then return end
  local pivot, left, right = list[math.floor((low + high) / 2)], low, high
  while left <= right do
    while precedes(list[left], pivot) do left = left + 1 end
    while precedes(pivot, list[right]) do right = right - 1 end
    if left <= right then
      list[left], list[right] = list[right], list[left]
      left, right = left + 1, right - 1
    end
  end
  quicksort(list, low, right, precedes)
  return quicksort(list, left, high, precedes)
end

local seed, checksum = 7, 0
for _ = 1, ROUNDS do
  local numbers, records = {}, {}
  for index = 1, COUNT do
    seed = seed * 16807 % 2147483647
    numbers[index], records[index] = seed / 7, { weight = seed % 100003 }
  end
  heapsort(numbers)
  quicksort(records, 1, COUNT, function(a, b) return a.weight < b.weight end)
  for index = 1, COUNT, 97 do
    checksum = (checksum * 31 + math.floor(numbers[index]) + records[index].weight) % 1000003
  end
end
print(checksum)
