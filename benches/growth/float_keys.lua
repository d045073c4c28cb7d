-- N float keys that differ only in the last bits of their fraction.
local N = ...
local function key(i) return 1.5 + i * 2 ^ -52 end

local set, sum = {}, 0
for i = 1, N do set[key(i)] = i end
for i = 1, N do sum = (sum * 31 + set[key(i)]) % 1000000007 end
print(sum)
