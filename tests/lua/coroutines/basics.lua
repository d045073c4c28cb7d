-- Passing values, states and errors.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local collect, unpack = check.collect, check.unpack

local thread = coroutine.create(function(...)
  local received = { coroutine.yield(...) }
  coroutine.yield()
  return received, nil
end)
expect(type(thread), coroutine.status(thread))("thread", "suspended")
expect(coroutine.resume(thread, 1, nil))(true, 1, nil)
expect(coroutine.resume(thread, "a", "b"))(true)
expect(coroutine.resume(thread))(true, { "a", "b" }, nil)
expect(coroutine.status(thread), coroutine.resume(thread))("dead", false, "cannot resume dead coroutine")

local outer
outer = coroutine.create(function()
  expect(coroutine.status(outer), coroutine.running() == outer)("running", true)
  expect(coroutine.resume(outer))(
    false, by_version { [501] = "cannot resume running coroutine", [502] = "cannot resume non-suspended coroutine" })
  return coroutine.wrap(function() return coroutine.status(outer), (coroutine.resume(outer)) end)()
end)
expect(coroutine.resume(outer))(true, "normal", false)

local problem = {}
thread = coroutine.create(function() error(problem) end)
expect(select(2, coroutine.resume(thread)) == problem, coroutine.status(thread))(true, "dead")
local failing = coroutine.wrap(function() error("inside") end)
fails("inside", failing)
fails("cannot resume dead coroutine", failing)
fails(by_version { [501] = "attempt to yield across", [502] = "attempt to yield from outside a coroutine" },
  coroutine.yield)
fails("expected", coroutine.resume, {})
fails("expected", coroutine.create, 1)

local function walk(depth)
  if depth == 0 then return coroutine.yield("leaf") end
  walk(depth - 1)
  walk(depth - 1)
end
expect(#collect(coroutine.wrap(function() walk(5) end)))(32)

local function filter(source, divisor)
  return coroutine.wrap(function()
    for value in source do
      if value % divisor ~= 0 then coroutine.yield(value) end
    end
  end)
end
local source, primes = coroutine.wrap(function() for value = 2, 30 do coroutine.yield(value) end end), {}
for index = 1, 10 do
  primes[index] = source()
  source = filter(source, primes[index])
end
expect(primes)({ 2, 3, 5, 7, 11, 13, 17, 19, 23, 29 })

local echo = coroutine.wrap(function(...) return coroutine.yield(...) end)
expect(select("#", echo(unpack({}, 1, 500))), select("#", echo(unpack({}, 1, 900))))(500, 900)

local function yields_inside(action) return select(2, coroutine.resume(coroutine.create(action))) end
assert(yields_inside(function() ("a"):gsub(".", coroutine.yield) end):find("attempt to yield across"))

if check.version == 501 then
  expect(coroutine.running())(nil)
  fails("Lua function expected", coroutine.create, print)
  assert(yields_inside(function() return select(2, pcall(coroutine.yield)) end):find("attempt to yield across"))
  assert(yields_inside(function() return setmetatable({},
    { __index = coroutine.yield }).x end):find("attempt to yield across"))
else
  expect((select(2, coroutine.running())))(true)
  expect(coroutine.wrap(coroutine.yield)(1))(1)
end
if check.version >= 503 then expect(coroutine.isyieldable(), coroutine.wrap(coroutine.isyieldable)())(false, true) end
if check.version >= 504 then
  fails(by_version { [504] = "cannot close a running coroutine", [505] = "cannot close main thread" },
    coroutine.close, coroutine.running())
  expect(coroutine.close(coroutine.create(print)))(true)
end
