-- Arguments, results, varargs, methods and tail calls.
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run
local unpack = check.unpack

local function pair(a, b) return a, b end
local function all(...) return ... end

expect(pair())(nil, nil)
expect(pair(1, 2, 3))(1, 2)
expect(all(pair(1, 2), pair(3, 4)))(1, 3, 4)
expect((all()))(nil)
expect(all "text", all [[long]], all { 1 })("text", "long", { 1 })

local function after_two(_, _, ...)
  local first, second = ...
  return select("#", ...), first, second, { ... }, (...)
end
expect(after_two())(0, nil, nil, {}, nil)
expect(after_two(1, 2, 3))(1, 3, nil, { 3 }, 3)
expect(after_two(1, 2, nil, 4, nil))(3, nil, 4, { nil, 4 }, nil)
expect(select("#", all(unpack({}, 1, 1000))), run("return ...", "chunk"))(1000, "chunk")
if _VERSION ~= "Lua 5.1" then
  -- More results than a count of 16 bits can hold, from functions that run with no frame.
  expect(select("#", select(2, unpack({}, 1, 70000))))(69999)
  expect(select("#", assert(true, unpack({}, 1, 70000))))(70001)
  expect(select("#", pcall(all, unpack({}, 1, 70000))))(70001)
end
fails("cannot use '...' outside a vararg function", run, "return function() return ... end")

local object = { name = "object", inner = {} }
function object:greet(greeting) return greeting .. " " .. self.name end
function object.inner.plain(value) return value end
expect(object:greet "hello", object.greet({ name = "other" }, "hi"), object.inner.plain(1))(
  "hello object", "hi other", 1)

local function factorial(n) return n == 0 and 1 or n * factorial(n - 1) end
expect(factorial(10))(3628800)

-- Tail calls take no stack, whatever they call.
local callable = setmetatable({}, { __call = function(_, next_step, ...) return next_step(...) end })
local function countdown(n, ...)
  if n == 0 then return select("#", ...) end
  if n % 2 == 0 then return callable(countdown, n - 1, ...) end
  return countdown(n - 1, ...)
end
expect(countdown(300000, nil, nil))(2)

if check.version == 501 then
  expect((function(_, ...) return arg end)(1, 2, nil))({ 2, n = 2 })
  expect((function(...) return arg, ... end)(1))(nil, 1)
end
