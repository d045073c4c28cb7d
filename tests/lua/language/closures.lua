-- Which closures share a variable, and when it leaves the stack.
local check = require "check"
local expect = check.expect

local function counter()
  local count = 0
  return function() count = count + 1 return count end, function() return count end
end
local step, read = counter()
local other_step = counter()
expect(step(), step(), other_step(), read())(1, 2, 1, 2)

-- Every turn of every loop has its own variables.
local getters = {}
local function keep(getter) getters[#getters + 1] = getter end
for index = 1, 2 do keep(function() return index end) end
for _, letter in ipairs { "a", "b" } do keep(function() return letter end) end
local turn = 0
while true do
  turn = turn + 1
  local copy = turn * 10
  keep(function() return copy end)
  if turn == 2 then break end
end
repeat
  turn = turn + 1
  local copy = turn * 10
  keep(function() return copy end)
until copy == 40
for index, getter in ipairs(getters) do getters[index] = getter() end
expect(getters)({ 1, 2, "a", "b", 10, 20, 30, 40 })

local function outer(a)
  return function(b) return function() a = a + b return a end end
end
local middle = outer(1)
expect(middle(10)(), middle(100)())(11, 111)

-- An error, a tail call and a growing stack all keep variables intact.
local rescued
pcall(function()
  local doomed = "before the error"
  rescued = function() return doomed end
  error()
end)
local function overwrite(getter) local _, _, _ = 1, 2, 3 return getter() end
local function tail()
  local passed = "before the tail call"
  return overwrite(function() return passed end)
end
expect(rescued(), tail())("before the error", "before the tail call")

local open = 0
local function descend(depth)
  if depth > 0 then descend(depth - 1) end
  open = open + 1
end
descend(500)
expect(open)(501)

-- A variable outlives the suspended coroutine that declared it.
local bump = coroutine.wrap(function()
  local held = { 1 }
  coroutine.yield(function() held = { held[1] + 1 } return held[1] end)
end)()
collectgarbage()
expect(bump(), collectgarbage() and bump())(2, 3)

-- Only 5.3 gives a closure again, and only one with the same upvalues.
local same, different = {}, {}
for index = 1, 3 do
  same[index], different[index] = function() return open end, function() return index end
end
expect(different[2] == different[3])(false)
if check.version == 501 or check.version >= 504 then expect(same[2] == same[3])(false) end
