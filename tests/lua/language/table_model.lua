-- Seeded operations on a table agree with the same on a list of pairs that is searched one by one.
-- no-stress: it makes some hundred thousand operations
local check = require "check"
local expect = check.expect

local state
local function below(limit)
  state = state * 16807 % 2147483647
  return state % limit
end

local objects = { true, false, print, {}, {}, expect, coroutine.create(expect) }
local KEY_MAKERS = {
  function(range) return below(range) + 1 end,
  function(range) return below(range) + 1.0 end,
  function(range) return -below(range) end,
  function(range) return below(range) * 2 ^ 40 end,
  function(range) return below(range) / 64 end,
  function(range) return "key" .. below(range) end,
  function(range) return ("long"):rep(8) .. below(range) .. ("long"):rep(8) end,
  function() return objects[below(#objects) + 1] end,
}

local function find(model, key)
  for index = 1, #model do
    if model[index].key == key then return index, model[index].value end
  end
end

local function store(subject, model, key, value)
  subject[key] = value
  local index = find(model, key)
  if index then table.remove(model, index) end
  if value ~= nil then model[#model + 1] = { key = key, value = value } end
end

local function compare(subject, model)
  local count = 0
  for key, value in pairs(subject) do
    count = count + 1
    assert(select(2, find(model, key)) == value)
  end
  expect(count)(#model)
  local border = #subject
  assert(subject[border + 1] == nil and (border == 0 or subject[border] ~= nil))
end

for seed = 1, 60 do
  state = seed * 7919
  local subject, model, range, kinds = {}, {}, 2 ^ (2 + seed % 7), 1 + seed % #KEY_MAKERS
  for step = 1, 1500 do
    local key, action = KEY_MAKERS[below(kinds) + 1](math.floor(range)), below(100)
    -- The table fills and drains in turn, so that it is resized both ways.
    if action < (step % 600 < 300 and 70 or 10) then
      store(subject, model, key, step)
    elseif action < 85 then
      store(subject, model, key, nil)
    elseif action < 97 then
      assert(subject[key] == select(2, find(model, key)))
    elseif action < 98 then
      for present in pairs(subject) do
        if below(3) == 0 then store(subject, model, present, nil) collectgarbage("step") end
      end
    else
      compare(subject, model)
    end
  end
  compare(subject, model)
end
