-- 5.2 and 5.3 give the last closure of a function again, but do not keep it alive for that.
-- abi: 5.2 5.3
-- no-stress: it counts collections
local expect = require("check").expect

local shared = 0
local function make() return function() return shared end end
collectgarbage("stop")
expect(make() == make())(true)

local weak = setmetatable({ make() }, { __mode = "v" })
collectgarbage()
collectgarbage()
expect(weak[1], make()())(nil, 0)

local joined, other = make(), 7
debug.upvaluejoin(joined, 1, function() return other end, 1)
expect(joined(), make()())(7, 0)

-- In 5.3 a captured variable of an unreachable coroutine survives one collection.
local is_finalized = false
coroutine.wrap(function()
  local held = setmetatable({ coroutine.running() }, { __gc = function() is_finalized = true end })
  coroutine.yield(type(function() return held end))
end)()
collectgarbage()
expect(is_finalized)(_VERSION == "Lua 5.2")
collectgarbage()
expect(is_finalized)(true)
