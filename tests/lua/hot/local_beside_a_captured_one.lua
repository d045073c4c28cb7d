-- A store through one upvalue leaves alone a neighbour that only a later closure captures.
local function double(number)
  local result, calls = number * 2, 0
  local function count() calls = calls + 1 end
  count()
  if number < 0 then return function() return result end end
  return result
end

for number = 1, 12000 do assert(double(number) == number * 2) end
