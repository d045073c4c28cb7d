-- Constant and to-be-closed variables.
-- abi: 5.4 5.5
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run

local record, recorded = check.recorder()
local function resource(name, action)
  return setmetatable({}, { __close = function(_, problem)
    record(problem and name .. ":" .. problem or name)
    if action then action() end
  end })
end

local folded <const>, computed <const> = 6 * 7, {}
expect(folded, (function() return folded, computed end)())(42, 42, computed)
fails("attempt to assign to const variable 'x'", run, "local x <const> = 1; return function() x = 2 end")
fails("attempt to assign to const variable 'x'", run, "local x <close> = nil; x = 2")
fails("unknown attribute 'other'", run, "local x <other>")
fails("multiple to-be-closed variables", run, "local x <close>, y <close>")
fails("variable 'x' got a non-closable value", run, "local x <close> = {}")

do
  local _ <close> = resource("a")
  local _ <close> = false
  local _ <close> = resource("b")
  record("body")
end
for index = 1, 3 do
  local _ <close> = resource(index)
  if index == 1 then goto continue end
  do break end
  ::continue::
end
expect(recorded())("body b a 1 2")

-- Results are computed first and kept, so a call in the return is no tail call.
local function returns(...)
  local _ <close> = resource("closed")
  return (function(...) record("called") return ... end)(...)
end
expect(returns(1, nil, 3))(1, nil, 3)
expect(recorded())("called closed")

-- Each method sees the latest error.
expect(pcall(function()
  local _ <close> = resource("a")
  local _ <close> = resource("b", function() error("second", 0) end)
  error("first", 0)
end))(false, "second")
expect(recorded())("b:first a:second")

for _ in next, { 1, 2 }, nil, resource("broken off") do break end
for _ in next, {}, nil, resource("finished") do end
expect(recorded())("broken off finished")

local thread = coroutine.create(function()
  local _ <close> = resource("suspended")
  coroutine.yield()
end)
coroutine.resume(thread)
expect(coroutine.close(thread), coroutine.status(thread), recorded())(true, "dead", "suspended")

thread = coroutine.create(function()
  local _ <close> = resource("failed")
  error("problem", 0)
end)
expect(coroutine.resume(thread), recorded())(false, "")
expect(coroutine.close(thread))(false, "problem")
expect(recorded())("failed:problem")

-- A closing method may yield, on a return and on an error.
local resume = coroutine.wrap(function()
  local function pause() coroutine.yield("paused") end
  record(select(2, pcall(function()
    local _ <close> = resource("unwinding", pause)
    error("problem", 0)
  end)))
  local _ <close> = resource("returning", pause)
  return "done", "too"
end)
expect(resume(), resume(), resume())("paused", "paused", "done", "too")
expect(recorded())("unwinding:problem problem returning")

local file = io.tmpfile()
do local _ <close> = file end
expect(io.type(file))("closed file")
