-- What 5.5 changes in calls that the language makes: `__call`, `__close`, `__pairs` and error objects.
-- abi: 5.5
local check = require "check"
local expect, fails = check.expect, check.fails

local function chain(length, target)
  for link = 1, length do target = setmetatable({ link }, { __call = target }) end
  return target
end
local function extra(...) return debug.getinfo(1, "t").extraargs, select("#", ...), (...) end
expect(extra "a")(0, 1, "a")
for length = 1, 15 do expect(chain(length, extra)("a"))(length, length + 1, { 1 }) end
expect(pcall(chain(15, extra)))(true, 15, 15, { 1 })
expect(debug.getinfo(print, "t").extraargs)(0)
local endless = {}
fails("'__call' chain too long", setmetatable(endless, { __call = endless }))
fails("'__call' chain too long", chain(16, extra))
fails("'__call' chain too long", function() return chain(16, extra)() end)
fails("'__call' chain too long", function() for _ in chain(16, extra) do end end)

-- An argument error does not count the objects of the chain.
fails("bad extra argument #1", chain(1, string.rep))
fails("bad argument #1 to 'setmetatable'", chain(1, setmetatable), 1)
local holder = { set = chain(1, rawset), insert = chain(1, table.insert) }
fails("bad argument #1 to 'set' (value expected)", function() holder:set() end)
fails("calling 'insert' on bad self", function() holder:insert(1) end)
fails("bad extra argument #2", chain(2, table.concat))

local seen
local closer = setmetatable({}, { __close = function(...) seen = table.pack(select(2, ...)) end })
local function closing(action) local _ <close> = closer return action() end
closing(os.clock)
expect(seen)({ n = 0 })
expect(pcall(closing, function() error("raised", 0) end))(false, "raised")
expect(seen)({ "raised", n = 1 })

local suspended = coroutine.create(closing)
coroutine.resume(suspended, coroutine.yield)
expect(coroutine.close(suspended), seen)(true, { n = 0 })

-- A nil error object becomes a message, after the handler has seen it.
expect(pcall(closing, error))(false, "<no error object>")
expect(seen)({ "<no error object>", n = 1 })
expect(xpcall(error, type))(false, "nil")
expect(xpcall(error, function() end, "dropped"))(false, "<no error object>")
expect(coroutine.resume(coroutine.create(error)))(false, "<no error object>")
expect(pcall(assert, false, nil))(false, "<no error object>")
expect(pcall(error, false))(false, false)

-- `pairs` passes on a fourth value, which the loop closes.
expect(pairs(closer))(next, closer, nil, nil)
local guarded = setmetatable({}, { __pairs = function() return next, { 1, 2 }, nil, closer, "dropped" end })
expect(select(4, pairs(guarded)))(closer)
for _, leaves_early in ipairs { false, true } do
  seen = nil
  for _ in pairs(guarded) do
    expect(seen)(nil)
    if leaves_early then break end
  end
  expect(seen)({ n = 0 })
end
