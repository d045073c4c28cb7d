-- When finalizers run, in which order, and what they see.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

local record, recorded = check.recorder()

-- Makes garbage in a frame of its own, so that no register of the caller holds it.
local function drop(make) coroutine.wrap(function() make() end)() end

check.in_each_collector_mode(function()
  drop(function()
    local objects = {}
    for index = 1, 3 do objects[index] = check.finalized(function() record(index) end) end
  end)
  collectgarbage()
  expect(recorded())("3 2 1")

  -- A finalizer runs once, and may bring its object back with all that it refers to.
  local revived
  drop(function()
    local payload = { "intact" }
    check.finalized(function(object) record("once") revived = { object, payload } end)
  end)
  collectgarbage()
  collectgarbage()
  expect(revived[2])({ "intact" })
  revived = nil
  collectgarbage()
  expect(recorded())("once")

  -- By then the object has left weak values, but not weak keys.
  local values, keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
  drop(function()
    local object = check.finalized(function(object) record(values[1]) record(keys[object]) end)
    values[1], keys[object] = object, "property"
  end)
  collectgarbage()
  collectgarbage()
  expect(recorded(), next(keys))("nil property", nil)

  -- Making garbage of any kind is enough to get there.
  for _, make in ipairs {
    function() return {} end,
    function(turn) return "text " .. turn end,
    function(turn) return function() return turn end end,
  } do
    local is_finalized, turn = false, 0
    drop(function() check.finalized(function() is_finalized = true end) end)
    local ballast = {}
    repeat
      turn = turn + 1
      ballast[turn] = make(turn)
    until is_finalized
  end
end)

drop(function() setmetatable({}, { __gc = function() record("table") end }) end)
drop(function() getmetatable(setmetatable({}, {})).__gc = function() record("too late") end end)
collectgarbage()
expect(recorded())(by_version { [501] = "", [502] = "table" })

-- A coroutine that only its own captured variable holds is freed: in 5.3, by a second collection.
collectgarbage()
collectgarbage("stop")
drop(function()
  coroutine.wrap(function()
    local held = { coroutine.running(), check.finalized(function() record("held") end) }
    coroutine.yield(type(function() return held end))
  end)()
end)
collectgarbage()
local after_one = recorded()
collectgarbage()
collectgarbage("restart")
expect(after_one .. recorded())("held")
if check.version ~= 503 then expect(after_one)("held") end

local function collect_failing()
  drop(function() check.finalized(function() error("in finalizer") end) end)
  collectgarbage()
end
if check.version >= 504 then
  expect(pcall(collect_failing))(true)
else
  fails("in finalizer", collect_failing)

  -- Those that an error left waiting come before the ones that a later collection finds.
  local objects = { check.finalized(function() record("waiting") end), check.finalized(error) }
  local later = check.finalized(function() record("later") end)
  drop(function() objects = nil end)
  expect((pcall(collectgarbage)))(false)
  drop(function() later = nil end)
  collectgarbage()
  expect(recorded())("waiting later")
end
