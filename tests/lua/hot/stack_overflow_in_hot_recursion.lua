-- Endless recursion in hot code ends in an error that pcall catches, and the code works afterwards.
local function depth(n)
  if n == 0 then return 0 end
  return 1 + depth(n - 1)
end
local nested = setmetatable({}, { __index = function(t, n)
  return n == 0 and 0 or 1 + t[n - 1]
end })

for _ = 1, 20000 do assert(depth(5) == 5 and nested[5] == 5) end

do
  local ok, message = xpcall(depth, function(text) return depth(10) .. text end, -1)
  assert(not ok and message:find("^10.*stack overflow"))
  ok, message = pcall(function() return nested[-1] end)
  assert(not ok and message:find("stack overflow"))
  assert(depth(100000) == 100000 and nested[50] == 50)
end
assert(not coroutine.resume(coroutine.create(depth), -1))
-- abi: 5.2 5.3 5.4 5.5
