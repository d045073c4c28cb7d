-- N long string keys that differ only in a few bytes in the middle.
local N = ...
local padding = string.rep("x", 120)
local function key(i) return padding .. (10000000 + i) .. padding end

local set, sum = {}, 0
for i = 1, N do set[key(i)] = i end
for i = 1, N do sum = (sum * 31 + set[key(i)]) % 1000000007 end
print(sum)
