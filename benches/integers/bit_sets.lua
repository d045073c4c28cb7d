-- Sets as arrays of words: the transitive closure of a graph, a Bloom filter, and counting bits.
local NODES, ROUNDS = 640, 3

local Set = {}
Set.__index = Set
function Set.new(size)
  local set = setmetatable({}, Set)
  for index = 1, size + 63 >> 6 do set[index] = 0 end
  return set
end
function Set:add(member)
  local index = (member >> 6) + 1
  self[index] = self[index] | 1 << (member & 63)
end
function Set:has(member) return self[(member >> 6) + 1] >> (member & 63) & 1 == 1 end
function Set:absorb(other)
  for index = 1, #self do self[index] = self[index] | other[index] end
end
function Set:size()
  local count = 0
  for _, word in ipairs(self) do
    word = word - (word >> 1 & 0x5555555555555555)
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333)
    count = count + ((word + (word >> 4) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56)
  end
  return count
end

local function scramble(number) return (number * 0x9e3779b97f4a7c15) >> 20 end

local total = 0
for round = 1, ROUNDS do
  local reaches = {}
  for node = 1, NODES do
    reaches[node] = Set.new(NODES)
    for edge = 1, 2 do reaches[node]:add(scramble(node * node * round + edge) % NODES) end
  end
  for through = 1, NODES do
    for node = 1, NODES do
      if reaches[node]:has(through - 1) then reaches[node]:absorb(reaches[through]) end
    end
  end
  for _, set in ipairs(reaches) do total = total + set:size() end

  local filter = Set.new(1 << 18)
  for key = 1, 60000 do
    local hash = scramble(key * key + round)
    if filter:has(hash & 0x3ffff) and filter:has(hash >> 18 & 0x3ffff) then total = total + 1 end
    filter:add(hash & 0x3ffff)
    filter:add(hash >> 18 & 0x3ffff)
  end
end
print(total)
