-- N items pass through a queue whose length is a power of two, which fills a hash part exactly.
-- A table that rehashes to the size it had, with no room to spare, then rehashes for every item.
local N = ...
local length = 1
while length * 2 <= N do length = length * 2 end
local queue, sum = {}, 0
for i = 1, length do queue[i] = i end
for first = 1, 2 * N do
  sum = (sum + queue[first]) % 1000000007
  queue[first] = nil
  queue[first + length] = first
end
print(sum)
