-- abi: 5.3 5.4 5.5
-- The table library takes short ways on a table that has a metatable. Each function must still call
-- the metamethods that plain reads and writes would, and no others.

local LENGTH = 40

local function filled(hole)
  local list = {}
  for i = 1, LENGTH + 8 do list[i] = i * 37 % 41 end
  for i = LENGTH + 1, LENGTH + 8 do list[i] = nil end
  if hole then list[hole] = nil end
  return list
end

local function metatable_with(events, log)
  local metatable = {}
  if events:find("i") then
    function metatable.__index(_, key) log[#log + 1] = "get " .. key return 100 + key end
  end
  if events:find("n") then
    function metatable.__newindex(list, key, value)
      log[#log + 1] = "set " .. key
      rawset(list, key, value)
    end
  end
  if events:find("l") then
    function metatable.__len() log[#log + 1] = "length" return LENGTH end
  end
  return metatable
end

-- It has no array part to take a short way through, and passes every access on to `list`.
local function proxy_of(list)
  return setmetatable({}, {
    __index = function(_, key) return list[key] end,
    __newindex = function(_, key, value) list[key] = value end,
    __len = function() return #list end,
  })
end

local operations = {
  function(list) for i = 1, 3 do table.insert(list, -i) end end,
  function(list) return table.remove(list), table.remove(list), table.remove(list) end,
  function(list) table.insert(list, 3, -1) end,
  function(list) return table.remove(list, 3) end,
  function(list) table.move(list, 2, 30, 5) end,
  function(list) table.move(list, 10, 44, 1) end,
  function(list) table.move(list, 1, 20, 28) end,
  function(list) return table.concat(list, ",", 1, LENGTH) end,
  function(list) return table.unpack(list, 1, LENGTH + 2) end,
  function(list) return table.unpack(list, 21, LENGTH) end,
  function(list) table.sort(list) end,
  function(list) table.sort(list, function(a, b) return a > b end) end,
}

local function outcome(operation, events, hole, wrap)
  local log = {}
  local list = setmetatable(filled(hole), metatable_with(events, log))
  local results = table.pack(pcall(operation, wrap(list)))
  for i = 1, results[1] and results.n or 1 do log[#log + 1] = tostring(results[i]) end
  for i = 1, LENGTH + 10 do log[#log + 1] = tostring(rawget(list, i)) end
  return table.concat(log, " ")
end

for number, operation in ipairs(operations) do
  for _, events in ipairs { "", "i", "n", "l", "in", "il", "inl" } do
    for _, hole in ipairs(events:find("l") and { false, 1, 20, LENGTH } or { false }) do
      local direct = outcome(operation, events, hole, function(list) return list end)
      local expected = outcome(operation, events, hole, proxy_of)
      assert(direct == expected, ("operation %d, %s:\n%s\n%s"):format(number, events, direct, expected))
    end
  end
end

-- A metamethod that arrives after many calls without one is obeyed at once.
local class, log = {}, {}
local list = setmetatable(filled(), class)
for _ = 1, 3 do table.insert(list, 0) table.remove(list) end
class.__newindex = metatable_with("n", log).__newindex
table.insert(list, 0)
function class.__len() return 2 end
assert(table.remove(list) == 2 * 37 % 41 and table.concat(log) == "set 41")
