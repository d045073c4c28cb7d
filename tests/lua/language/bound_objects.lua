-- Each op finds the same metamethods, and gives them the same operands, whatever kind of key, object
-- and function it meets.
local check = require "check"
local expect, pack = check.expect, function(...) return { ... } end

local long = ("long"):rep(20)
local keys = { "name", 1, 1000, -1, 0.5, true, false, long, {}, print, coroutine.create(pack) }

local function userdata_with(metatable)
  local object = newproxy and newproxy() or io.tmpfile()
  if not newproxy then object:close() end
  debug.setmetatable(object, metatable)
  return object
end

local function table_with(metatable) return setmetatable({}, metatable) end

for _, with in ipairs { table_with, userdata_with } do
  for _, key in ipairs(keys) do
    -- A function at the end of a chain gets the last holder.
    local stored
    local holder = with { __index = pack, __newindex = function(...) stored = { ... } end }
    local object = holder
    for _ = 1, 4 do
      local read = object[key]
      object[key] = "value"
      assert(rawequal(read[1], holder) and rawequal(read[2], key) and #read == 2)
      assert(rawequal(stored[1], holder) and rawequal(stored[2], key) and stored[3] == "value")
      object = with { __index = object, __newindex = object }
    end

    -- A table at the end takes new keys and old ones, and C functions do as well as Lua ones.
    local real = {}
    local proxy = with { __index = real, __newindex = real }
    local by_c = with { __index = rawequal, __newindex = rawequal }
    for _, value in ipairs { 1, 2, false } do
      proxy[key], by_c[key] = value, value
      expect(proxy[key], rawget(real, key), by_c[key], by_c[by_c])(value, value, false, true)
    end
    proxy[key] = nil
    expect(proxy[key], next(real))(nil, nil)
  end

  local object = with { __index = pack, __call = pack, __add = pack, __lt = rawequal, __le = pack }
  expect(object.name[2], object[7][2], #object(1, 2, 3), (object + 2)[2], (2 + object)[1])("name", 7, 4, 2, 2)
  local other = with(getmetatable(object))
  expect(object < object, object < other, not (object < other), object <= other)(true, false, true, true)
  expect(object == other, object ~= other)(false, true)
  getmetatable(object).__eq = pack
  expect(object == other, object ~= other)(true, false)
end

-- A class that gains a metamethod is heeded at once.
do
  local class = {}
  local list = setmetatable({}, class)
  local record, recorded = check.recorder()
  for index = 1, 6 do
    if index == 5 then
      class.__newindex = function(_, key) record(key) end
      class.__len = function() return 9 end
    end
    list[#list + 1] = index
  end
  expect(recorded())(check.by_version { [501] = "5 5", [502] = "10 10" })
end

-- A chain may be as long as in the reference, and no longer.
local longest = check.by_version { [501] = 99, [503] = 1999 }
for _, key in ipairs { "name", 1, true } do
  local object = { [key] = "found" }
  for _ = 1, longest do object = table_with { __index = object } end
  expect(object[key])("found")
  for _ = 1, 2 do object = table_with { __index = object } end
  check.fails("loop", function() return object[key] end)
end
