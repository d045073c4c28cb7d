-- A function works whether it runs once or often, and however many others start while it is suspended.
local check = require "check"
local expect = check.expect

local function functions(count, body)
  local made = {}
  for index = 1, count do made[index] = check.run("return function(n, ...) " .. body .. " end") end
  return made
end

local padding = ("n = n + 1 n = n - 1 "):rep(10)
local function start_others()
  for index, other in ipairs(functions(20, padding .. "return n")) do expect(other(index))(index) end
end
start_others()

local workers = functions(20, "local t = { x = n } coroutine.yield(n) " .. padding .. "return t.x, ...")
for round = 1, 5 do
  local threads = {}
  for index, worker in ipairs(workers) do
    threads[index] = coroutine.create(worker)
    expect(coroutine.resume(threads[index], round, index))(true, round)
    if index % 2 == 0 and round == 2 then expect(coroutine.wrap(worker)(0))(0) end
  end
  start_others()
  if round == 3 then collectgarbage() start_others() end
  for index, thread in ipairs(threads) do expect(coroutine.resume(thread))(true, round, index) end
end

-- A frame that has died in an error still knows its line, and one may call itself in any position.
local thread = coroutine.create(functions(1, "\n\n error('failed')")[1])
coroutine.resume(thread)
start_others()
expect(debug.getinfo(thread, 1, "l").currentline)(3)

for _, call in ipairs { "return (...)(n - 1, ...)", "return ((...)(n - 1, ...))" } do
  local recursive = functions(1, "select(2, ...)() if n == 0 then return 'done' end " .. call)[1]
  expect(recursive(5, recursive, start_others))("done")
end
