-- Hot tail calls run in constant space, also between functions with different frames and varargs.
local wide, variadic
local function narrow(n, sum)
  if n == 0 then return sum, debug.getinfo(1, "t").istailcall end
  return wide(n - 1, sum + 1, 1, 2, 3)
end
function wide(n, sum, a, b, c, missing)
  assert(missing == nil)
  return variadic(n, sum, a, b, c)
end
function variadic(n, ...)
  return narrow(n, (...))
end

for _ = 1, 20000 do assert(narrow(2, 0) == 2) end

local sum, is_tail = narrow(1100000, 0)
assert(sum == 1100000 and is_tail == true)
-- abi: 5.2 5.3 5.4 5.5
