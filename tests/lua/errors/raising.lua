-- error, pcall and xpcall.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local error_of = check.error_of

expect(pcall(function(...) return ... end, 1, nil))(true, 1, nil)
expect(pcall(error))(false, by_version { [505] = "<no error object>" })
expect(select(2, pcall(error, check)) == check)(true)
expect(pcall(nil))(false, "attempt to call a nil value")
fails("value expected", pcall)

local source = "local function raise(level) error('m', level) end\nlocal function call(level) raise(level) end\ncall(%d)"
for level, message in pairs { [0] = "m", "src:1: m", "src:2: m", "src:3: m", "m", [50] = "m" } do
  expect(error_of(source:format(level)))(message)
end
expect(error_of "error(42)")(by_version { [501] = "src:1: 42", [503] = 42 })
expect(error_of "assert(false, 'm')")("src:1: m")

-- A handler runs before the stack unwinds, and its result replaces the error.
local function failing() local _ = nil + 1 end
expect(xpcall(failing, function() return debug.getinfo(2, "f").func, "dropped" end))(false, failing)
expect(xpcall(function() return 1, 2 end, error))(true, 1, 2)
expect(xpcall(function(...) return select("#", ...) end, error, 1, 2))(true, by_version { [501] = 0, [502] = 2 })
expect(xpcall(function() return pcall(error, "inner") end, error))(true, false, "inner")

local attempts = 0
expect(xpcall(error, function()
  attempts = attempts + 1
  if attempts < 3 then error("again") end
  return "third time"
end))(false, "third time")
expect((xpcall(error, error)))(false)

-- 5.1 and 5.2 call only a function as a message handler.
if check.version <= 502 then
  local callable = setmetatable({}, { __call = function() return "handled" end })
  check.expect(xpcall(error, callable))(false, "error in error handling")
end
