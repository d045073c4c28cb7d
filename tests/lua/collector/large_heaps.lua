-- Weak tables, finalizers and large objects behave in a heap that takes many steps to mark, while the
-- script changes them between the steps.
-- no-stress: the heaps are large
local check = require "check"
local expect, finalized, count_of = check.expect, check.finalized, check.count

if check.version >= 504 then collectgarbage("incremental") end

local seed = 7
local function random(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit + 1
end

local function list(count, make)
  local items = {}
  for index = 1, count do items[index] = make(index) end
  return items
end

local function box(value) return { value } end
local function weak(mode) return setmetatable({}, { __mode = mode }) end

-- Makes garbage, which also overwrites what was freed, and calls `work` until `cycles` have ended.
local function play(cycles, work)
  local function watch() finalized(function() cycles = cycles - 1 if cycles > 0 then watch() end end) end
  watch()
  while cycles > 0 do
    for _ = 1, 100 do local _ = { "garbage" } end
    if work then work() end
  end
end

local ballast = list(25000, box)

-- Entries come and go in weak tables of each size and kind. Those of live objects stay as they were.
for _, size in ipairs { 20, 5000, 40000 } do
  local objects, keys, values, both, named = list(size, box), weak "k", weak "v", weak "kv", weak "v"
  local function register(index)
    local object = objects[index]
    keys[object], values[index], both[object], named["n" .. index] = { object }, object, object, object
  end
  for index = 1, size do register(index) end
  play(3, function()
    for _ = 1, size > 5000 and 40 or 1 do
      local index = random(size)
      local object = objects[index]
      assert(keys[object][1] == object and values[index] == object and both[object] == object)
      assert(named["n" .. index] == object and object[1] == index)
      if check.version == 501 then keys[object] = nil end
      objects[index] = box(index)
      register(index)
    end
  end)
  for key, value in pairs(keys) do assert(value[1] == key and type(key[1]) == "number") end
  play(3)
  expect(count_of(keys), count_of(both), count_of(values))(size, size, size)
end

-- Storing a dead object again, or moving it, neither keeps it nor loses track of it.
do
  local values = weak "v"
  for index = 1, 4000 do values[index] = index % 2 == 0 and ballast[index] or box(-index) end
  play(3, function()
    local index, other = random(4000), random(4000)
    values[index], values[other] = values[other], values[index]
    if table.move then table.move(values, 2, 4001, 1) values[4000] = values[4000] or ballast[1] end
    local value = values[random(4000)]
    assert(value == nil or type(value[1]) == "number")
  end)
  for _, value in pairs(values) do assert(value[1] > 0) end
end

-- A table that stops being weak keeps whatever it still has.
for _ = 1, 4 do
  local mode = {}
  local values = setmetatable({}, mode)
  play(2, function()
    mode.__mode = random(2) == 1 and "v" or nil
    for _ = 1, 20 do local index = random(3000) values[index] = box(index) end
    local index = random(3000)
    assert(values[index] == nil or values[index][1] == index)
  end)
end

-- Objects that only the values of weak keys lead to, in a chain and in bulk.
if check.version >= 502 then
  local notes, index_of, root = weak "k", weak "v", {}
  local key = root
  for index = 1, 50000 do
    local next_key = index % 10 == 0 and {} or key
    notes[key] = notes[key] or {}
    index_of[index] = box(index)
    table.insert(notes[key], index_of[index])
    if next_key ~= key then notes[key].next, key = next_key, next_key end
  end
  key = nil
  play(2)
  expect(count_of(notes), count_of(index_of), root ~= nil)(5000, 50000, true)
  root = nil
  play(3)
  expect(next(notes), next(index_of))(nil, nil)
end

-- A large list shifts, is sorted and is replaced while it is being scanned.
do
  local outer = list(2000, tostring)
  outer[1] = list(30000, box)
  play(3, function()
    local items = outer[1]
    table.insert(items, box(table.remove(items, random(100))[1]))
    table.insert(items, random(#items), table.remove(items))
    if random(400) == 1 then table.sort(items, function(a, b) return a[1] > b[1] end) end
  end)
  local sum = 0
  for _, item in ipairs(outer[1]) do sum = sum + item[1] end
  expect(sum)(450015000)
end

-- The constants of a very large function.
do
  local source = "return {" .. table.concat(list(5000, function(i) return ("'constant %d'"):format(i) end), ",") .. "}"
  local constants = assert(check.compile(source))
  play(2)
  expect(constants()[4321])("constant 4321")
end

-- Strings stay interned while their table grows and shrinks.
do
  local kept = {}
  for round = 1, 2 do
    local strings = list(150000, function(index) return round .. "s" .. index end)
    for index = 1, #strings, 100 do kept[strings[index]] = index end
    strings = nil
    play(3, function()
      local index = random(1500) * 100 - 99
      assert(kept[round .. "s" .. index] == index and kept[round .. "s" .. index + 1] == nil)
    end)
  end
end

-- Among many objects with finalizers, each that dies is finalized once, the newest of a cycle first. It
-- finds its weak keys, and has left the weak values.
for _, has_dead_keys in ipairs { false, true } do
  local live, is_finalized, notes, cache, listeners = {}, {}, weak "k", weak "v", weak "k"
  local made, finalizations = 0, 0
  local function make()
    made = made + 1
    local id, part = made, {}
    local object = finalized(function(self)
      assert(not is_finalized[id] and notes[self] == id and notes[part] == -id and cache[id] == nil)
      is_finalized[id], finalizations = true, finalizations + 1
    end)
    notes[object], cache[id] = id, object
    notes[part] = -id
    return object
  end
  live = list(12000, make)
  play(5, function()
    live[random(#live)] = make()
    if has_dead_keys and random(20) == 1 then listeners[{ make(), made }] = true end
    -- Whatever a script can still reach has not been finalized, unless it is itself a key.
    local listener = next(listeners)
    if listener then
      listeners[listener] = nil
      ballast[random(100)] = listener
    end
    local held = ballast[random(100)]
    assert(held[2] == nil or not is_finalized[held[2]])
    local id = random(made)
    assert(not (cache[id] and is_finalized[id]))
  end)
  for index = 1, 100 do ballast[index] = box(index) end
  play(3)
  expect(finalizations)(made - #live)
  live = nil
  play(3)
  expect(finalizations)(made)
end

-- A full collection at any point of a cycle finalizes all that is dead, newest first.
do
  local function nothing() end
  local live = list(10000, function() return finalized(nothing) end)
  for steps = 0, 60, 3 do
    local record, recorded = check.recorder()
    collectgarbage()
    local doomed = list(3, function(index) return finalized(function() record(index) end) end)
    doomed = nil
    for _ = 1, steps do check.step(30) end
    collectgarbage()
    expect(recorded(), #live, doomed)("3 2 1", 10000, nil)
  end
end
