-- Objects behind metatables: bound from C, and built in Lua.
local load = loadstring or load
local rows = {}

function rows.bound_properties()
  local body = host.body(2)
  for _ = 1, 500000 do body.x = body.y + body.mass body.y = body.x end
  return body.x
end

-- The calls alone, without a binder's own work.
function rows.empty_properties()
  local object = host.userdata(8, { __index = host.nothing, __newindex = host.nothing })
  for _ = 1, 2500000 do object.a = object.b end
end

function rows.bound_methods()
  local body, sum = host.body(2), 0
  for i = 1, 500000 do body:move(i, 1) sum = sum + body:weight() end
  return sum + body.x
end

-- A binder for C++ names a metatable after its type.
function rows.long_type_name()
  local object, sum = host.long_named(), 0
  for _ = 1, 2000000 do sum = sum + host.long_named(object) end
  return sum
end

function rows.index_function()
  local fields = { x = 1, y = 2 }
  local object = setmetatable({}, {
    __index = function(_, key) return fields[key] end,
    __newindex = function(_, key, value) fields[key] = value end,
  })
  for _ = 1, 1000000 do object.x = object.x + object.y end
  return object.x
end

function rows.proxy_table()
  local real, key = { 1, 2, 3, a = 1 }, "a"
  local proxy = setmetatable({}, { __index = real, __newindex = real })
  for _ = 1, 2000000 do proxy[key] = proxy[2] proxy.a = proxy[key] end
  return real.a
end

function rows.class_chain()
  local class = { size = 3, area = function(self) return self.size end }
  for level = 1, 8 do
    class.__index = class
    class = setmetatable({ ["level" .. level] = level }, class)
  end
  local sum = 0
  for _ = 1, 600000 do sum = sum + class:area() + class.level4 + (class.absent or 0) end
  return sum
end

if _VERSION >= "Lua 5.4" then
  rows.close = load [[
    local closed = 0
    local guard = setmetatable({}, { __close = function() closed = closed + 1 end })
    local handle = host.userdata(8, { __close = host.nothing })
    local function guarded() local _ <close> = guard end
    for _ = 1, 1000000 do
      local _ <close> = handle
      guarded()
    end
    return closed
  ]]
end

local List = {}
List.__index = List

local function new_list(length)
  local list = setmetatable({}, List)
  for i = 1, length do list[i] = i * 7919 % 10007 end
  return list
end

function rows.append_to_object()
  local sum = 0
  for _ = 1, 4000 do
    local list = new_list(0)
    for i = 1, 1000 do list[#list + 1] = i end
    sum = sum + #list
  end
  return sum
end

function rows.miss_in_object()
  local list, key, misses = new_list(10), "other", 0
  for i = 11, 3000000 do
    if not (list[i] or list.absent or list[key]) then misses = misses + 1 end
  end
  return misses
end

function rows.remove_first_of_object()
  local list, sum = new_list(5000), 0
  for _ = 1, #list do sum = sum + table.remove(list, 1) end
  return sum
end

function rows.table_library_on_object()
  local unpack, sum = unpack or table.unpack, 0
  for _ = 1, 1500 do
    local list = new_list(100)
    for i = 1, 50 do table.insert(list, i) table.insert(list, i, i) end
    table.sort(list)
    if table.move then table.move(list, 1, 100, 51) end
    sum = sum + #table.concat(list, ",", 1, 20) + select("#", unpack(list))
    for _ = 1, 100 do sum = sum + table.remove(list) end
  end
  return sum
end

return rows
