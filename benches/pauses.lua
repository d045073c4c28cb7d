-- Each row builds a large heap and returns the function that plays one frame beside it.
local SIZE, PER_FRAME = 1000000, 100
local rows = {}

local function list(count, make)
  local items = {}
  for i = 1, count do items[i] = make(i) end
  return items
end

local function box(i) return { i } end
local function name(i) return "k" .. i end

local finalized = { __gc = host.nothing }
local function handle() return host.userdata(16, finalized) end

-- A frame that keeps `heap` alive, makes garbage and then does `work`.
local function beside(heap, work)
  return function(frame)
    for i = 1, PER_FRAME do heap.garbage = { i, i } end
    if work then work(frame) end
  end
end

-- A frame that replaces the oldest items of a list.
local function turnover(make)
  local items, made = list(SIZE, make), SIZE
  return function()
    for _ = 1, PER_FRAME do
      items[made % SIZE + 1] = make(made + 1)
      made = made + 1
    end
  end
end

-- The first frame lets go of all that `make` returns.
local function dropped(make)
  local heap = { make() }
  return beside(heap, function() heap[1] = nil end)
end

-- A weak table of live objects, of which `deaths` die in every tenth frame.
local function weak(mode, deaths)
  local objects, notes, dead = list(SIZE, box), setmetatable({}, { __mode = mode }), 0
  for i, object in ipairs(objects) do
    if mode == "k" then notes[object] = i else notes[i] = object end
  end
  return beside({ objects, notes }, function(frame)
    if frame % 10 ~= 0 then return end
    for _ = 1, deaths do
      dead = dead % SIZE + 1
      objects[dead] = false
    end
  end)
end

function rows.tables() return turnover(function(i) return { x = i, y = i } end) end

function rows.weak_keys() return weak("k", 1) end
function rows.weak_keys_dying() return weak("k", 100) end
function rows.weak_values() return weak("v", 1) end
function rows.weak_values_dying() return weak("v", 100) end

-- Each key has a table as its value, and 10,000 of them die after each cycle.
function rows.weak_keys_10000()
  local objects, notes, doomed, dead = list(SIZE, box), setmetatable({}, { __mode = "k" }), 0, 0
  for i, object in ipairs(objects) do notes[object] = box(i) end
  local watch = {}
  function watch.__gc()
    doomed = 10000
    host.userdata(1, watch)
  end
  host.userdata(1, watch)
  return beside({ objects, notes }, function()
    for _ = 1, math.min(doomed, PER_FRAME) do
      doomed, dead = doomed - 1, dead + 1
      objects[dead * 97 % SIZE + 1] = false
    end
  end)
end

function rows.new_strings() return beside({}, turnover(name)) end
function rows.dropped_strings() return dropped(function() return list(SIZE, name) end) end

function rows.finalizers() return beside({ list(SIZE, handle) }) end
function rows.finalizers_dying() return beside({}, turnover(handle)) end
function rows.dropped_finalizers() return dropped(function() return list(SIZE, handle) end) end

function rows.coroutines()
  return beside({ list(100000, function()
    local resume = coroutine.wrap(function() while true do coroutine.yield {} end end)
    resume()
    return resume
  end) })
end

-- Each has an open upvalue, and 300 are resumed in each frame.
function rows.running_coroutines()
  local turn = 0
  local tasks = list(100000, function()
    return coroutine.wrap(function()
      local ticks = 0
      local function tick() ticks = ticks + 1 end
      while true do coroutine.yield(tick()) end
    end)
  end)
  for _, resume in ipairs(tasks) do resume() end
  return beside({ tasks }, function()
    for _ = 1, 300 do
      turn = turn % #tasks + 1
      tasks[turn]()
    end
  end)
end

function rows.large_inside_large()
  local outer = list(2000, tonumber)
  outer[1] = list(SIZE, box)
  return beside({ outer })
end

function rows.insert_at_position()
  local items = list(SIZE, box)
  return beside({ items }, function(frame)
    if frame % 100 == 0 then table.insert(items, #items - 10, box(frame)) end
  end)
end

function rows.large_frees()
  return dropped(function()
    local line = ("x"):rep(1000)
    return list(16, function(i) return i % 2 == 0 and list(SIZE / 2, tonumber) or line:rep(8000 + i) end)
  end)
end

return rows
