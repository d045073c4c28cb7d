-- Thousands of short-lived hot functions must stay correct, free their memory and spare a suspended one.
local veteran = coroutine.wrap(function()
  local sum = 0
  while true do
    for i = 1, 20000 do sum = sum + i % 2 end
    coroutine.yield(sum)
  end
end)
assert(veteran() == 10000)

collectgarbage()
local before = collectgarbage("count")
for n = 1, 3000 do
  local body = ("sum = sum + " .. n .. " "):rep(n % 5 + 1)
  local f = assert(load("local sum = 0 for _ = 1, ... do " .. body .. "end return sum"))
  assert(f(3000) == 3000 * n * (n % 5 + 1))
  if n % 1000 == 0 then assert(veteran() == 10000 + n * 10) end
end
collectgarbage()
collectgarbage()
assert(collectgarbage("count") < before + 1024)
-- abi: 5.2 5.3 5.4 5.5
