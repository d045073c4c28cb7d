-- Lua 5.1's environments of functions, threads and userdata.
-- abi: 5.1
local check = require "check"
local expect, fails = check.expect, check.fails

local function read() return value end
expect(getfenv(read) == _G, getfenv() == _G, getfenv(0) == _G, getfenv(print) == _G)(true, true, true, true)
expect(setfenv(read, { value = 1 }) == read, read(), value)(true, 1, nil)

-- A closure takes the environment that its maker has at that moment, and keeps it.
local function make() return function() return value end end
setfenv(make, { value = "first" })
local first = make()
setfenv(make, { value = "second" })
expect(first(), make()())("first", "second")

-- A change applies at once to a running function.
local function switch()
  local before = value
  setfenv(1, { value = "after" })
  written = true
  return before, value
end
expect(switch())(nil, "after")
expect(written, getfenv(switch).written)(nil, true)

local function adopt(environment) setfenv(2, environment) end
expect((function() adopt({ value = "adopted" }) return value end)())("adopted")

local record, recorded = check.recorder()
setfenv(function() x = y end, setmetatable({}, {
  __index = function(_, name) record("get " .. name) end,
  __newindex = function(_, name) record("set " .. name) end,
}))()
expect(recorded())("get y set x")

-- A thread's environment is what its chunks start with, and what its coroutines inherit.
local private = { value = "private" }
coroutine.wrap(function()
  setfenv(0, private)
  expect(loadstring("return value")(), value, debug.getfenv(coroutine.create(read)) == private)(
    "private", nil, true)
end)()
expect(getfenv(0) == _G)(true)

local proxy = newproxy()
expect(debug.setfenv(proxy, private) == proxy, debug.getfenv(proxy) == private, debug.getfenv(1))(
  true, true, nil)

-- A library function has one too, which only the debug library can change.
expect(debug.setfenv(string.len, private) == string.len, debug.getfenv(string.len) == private)(true, true)
expect(debug.getfenv(string.rep) == _G, ("abc"):len())(true, 3)
expect(debug.getfenv(require) == package, debug.getfenv(package.loaders[3]) == package)(true, true)

fails("'setfenv' cannot change environment of given object", setfenv, print, {})
fails("'setfenv' cannot change environment of given object", debug.setfenv, {}, {})
fails("invalid level", getfenv, 100)
fails("level must be non-negative", getfenv, -1)
local function callee() return (getfenv(2)) end
fails("no function environment for tail call at level 2", function() return callee() end)
