-- `coroutine.close` of the running coroutine closes its variables and ends it, past any `pcall`.
-- abi: 5.5
local check = require "check"
local expect, fails = check.expect, check.fails

local record, recorded = check.recorder()
local function closer(action) return setmetatable({}, { __close = action }) end
local function noting(name) return closer(function() record(name) end) end

for _, close in ipairs {
  function() coroutine.close() end,
  function() return coroutine.close(coroutine.running()) end,
  function() pcall(pcall, coroutine.close) end,
  function() xpcall(coroutine.close, record) end,
  function() string.gsub("a", ".", function() coroutine.close() end) end,
  function() table.sort({ 1, 2, 3 }, function() pcall(coroutine.close) end) end,
  function() return setmetatable({}, { __index = function() coroutine.close() end }).field end,
  function() local _ <close> = closer(function() coroutine.close() end) end,
  function() for turn = 1, 5000 do if turn == 4000 then coroutine.close() end end end,
} do
  local thread = coroutine.create(function()
    local _ <close> = noting "outer"
    coroutine.yield()
    local _ <close> = noting "inner"
    close()
    record "went on"
  end)
  coroutine.resume(thread)
  expect(coroutine.resume(thread))(true)
  expect(recorded(), coroutine.status(thread), coroutine.close(thread))("inner outer", "dead", true)
end

local function closing_with(action)
  return coroutine.create(function()
    local _ <close> = closer(function(_, failure) record(failure) end)
    local _ <close> = closer(action)
    pcall(coroutine.close)
  end)
end
expect(coroutine.resume(closing_with(function() error("in closing", 0) end)))(false, "in closing")
expect(recorded())("in closing")
expect(coroutine.resume(closing_with(coroutine.yield)))(false, "attempt to yield across a C-call boundary")
recorded()
expect(coroutine.resume(closing_with(function() coroutine.close() end)))(true)
expect(recorded())("nil")

-- Its captured variables outlive it.
local get
expect(coroutine.wrap(function()
  local kept = { "kept" }
  function get() return kept end
  coroutine.close()
end)())()
collectgarbage()
expect(get())({ "kept" })

fails("cannot close main thread", coroutine.close)
fails("thread expected, got nil", coroutine.close, nil)
coroutine.wrap(function()
  local outer = coroutine.running()
  coroutine.wrap(function() fails("cannot close a normal coroutine", coroutine.close, outer) end)()
end)()
