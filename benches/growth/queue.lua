-- A queue that fills to N items, turns over twice at that length, and drains.
local N = ...
local queue, first, last, sum = {}, 1, 0, 0
for step = 1, 4 * N do
  if step <= 3 * N then
    last = last + 1
    queue[last] = step
  end
  if step > N then
    sum = (sum + queue[first]) % 1000000007
    queue[first], first = nil, first + 1
  end
end
print(sum)
