-- N integer keys whose low 43 bits are all zero.
local N = ...
local function key(i) return i * 8796093022208 end

local set, sum = {}, 0
for i = 1, N do set[key(i)] = i end
for i = 1, N do sum = (sum * 31 + set[key(i)]) % 1000000007 end
print(sum)
