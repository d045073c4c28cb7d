-- What a script does between the steps of a cycle neither holds the collector up, nor shows it a state
-- that one atomic step would have hidden.
-- no-stress: the heaps are large
local check = require "check"
local expect, finalized = check.expect, check.finalized

if check.version >= 504 then collectgarbage("incremental") end

local function weak(mode) return setmetatable({}, { __mode = mode }) end
local function nothing() end

-- Looking at a large table, or changing a few of its keys, does not put off the end of its scan.
for _, disturb in ipairs {
  function(list) assert(select(2, debug.getlocal(1, 1)) == list) end,
  function(list, turn) list["job" .. turn], list["job" .. turn - 3] = true, nil end,
} do
  local list = {}
  for index = 1, 200000 do list[index] = index end
  collectgarbage()
  local live = collectgarbage("count")
  for turn = 1, 1500 do
    disturb(list, turn)
    for index = 1, 200 do local _ = { index, index, index, index } end
    assert(collectgarbage("count") < 5 * live)
  end
end

local ballast = {}
for index = 1, 20000 do ballast[index] = finalized(nothing) end

-- Resuming a coroutine does not keep it alive, and the variables that it shares outlive it.
do
  local tasks, owners, getters = weak "k", {}, {}
  for index = 1, 300 do
    owners[index] = coroutine.create(function()
      local latest
      getters[index] = function() return latest end
      while true do latest = { index } coroutine.yield() end
    end)
    tasks[owners[index]] = true
  end
  local function resume_all() for task in pairs(tasks) do coroutine.resume(task) end end
  for _ = 1, 4 do
    -- Not the result of the step: the reference may end every cycle in a step of its own.
    local has_cycled = false
    finalized(function() has_cycled = true end)
    repeat resume_all() check.step(20) until has_cycled
    owners = nil
  end
  expect(next(tasks))(nil)
  for index, get in ipairs(getters) do expect(get()[1])(index) end
end
collectgarbage("restart")

-- Both halves of a weak map lose an object at once.
do
  local id_of, by_id = weak "k", weak "v"
  for id = 1, 400000 do
    local object = { id }
    if id % 1000 == 0 then id_of[object], by_id[id] = id, object end
    if id % 20 == 0 then
      for key, own in pairs(id_of) do assert(by_id[own] == key) end
    end
  end
end

-- Steps to the end of marking, which clears what `make` returns from a weak table, and a little further.
local function step_past_marking(make, further)
  collectgarbage()
  collectgarbage()
  collectgarbage("stop")
  local probe = weak "v"
  ;(function() probe[1] = make() end)()
  repeat until collectgarbage("step", 0) or not probe[1]
  for _ = 1, further do collectgarbage("step", 0) end
end

for further = 0, 5 do
  -- One full collection finalizes an object that only garbage refers to.
  local is_closed = false
  local holder = { finalized(function() is_closed = true end) }
  step_past_marking(function()
    local file = holder[1]
    return finalized(function() return file end)
  end, further)
  holder[1] = nil
  collectgarbage()
  assert(is_closed)

  -- A parent that is taken from a weak table is finalized if its child is.
  local all, closed, keep = weak "k", {}, nil
  do
    local kept
    keep = function(value) kept = value return kept end
  end
  local children = { finalized(function() closed.child = true end) }
  for index = 1, #ballast do ballast[index] = finalized(nothing) end
  step_past_marking(function()
    local child = table.remove(children)
    local parent = finalized(function() closed.parent = child ~= nil end)
    all[parent] = true
    return parent
  end, further)
  keep(next(all))
  collectgarbage()
  expect(closed.parent)(closed.child)
end
