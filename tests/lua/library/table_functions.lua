-- insert, remove, concat, unpack, pack and move, on array parts, hash parts and proxies.
local check = require "check"
local expect, fails, unpack = check.expect, check.fails, check.unpack

local function in_array(...) return { ... } end
local function in_hash(...)
  local list = { a = 1, b = 1, c = 1, d = 1, e = 1, f = 1, g = 1, h = 1, i = 1 }
  for key in pairs(list) do list[key] = nil end
  for index = select("#", ...), 1, -1 do list[index] = select(index, ...) end
  return list
end
local function with_metatable(...) return setmetatable({ ... }, {}) end
local function behind_proxy(...)
  local store = { ... }
  return setmetatable({}, { __index = store, __newindex = store, __len = function() return #store end })
end

for _, list_of in ipairs { in_array, in_hash, with_metatable, check.version >= 503 and behind_proxy or nil } do
  local list = list_of("b", "d")
  table.insert(list, "e")
  table.insert(list, 1, "a")
  table.insert(list, 3, "c")
  table.insert(list, 6, "f")
  expect(table.concat(list))("abcdef")
  expect(table.remove(list), table.remove(list, 1), table.remove(list, 2), #list)("f", "a", "c", 3)
  expect(unpack(list))("b", "d", "e")
  expect(unpack(list, 0, 2))(nil, "b", "d")
  expect(unpack(list, 3, 4))("e", nil)
  expect(unpack(list, 2, 1))()
  expect(table.concat(list, ", "), table.concat(list, "-", 2), table.concat(list, "-", 3, 2))(
    "b, d, e", "d-e", "")
  expect(table.concat(list_of(1, "", 2.5, "a\0"), "\0"))("1\0\0002.5\0a\0")
  fails("invalid value (nil) at index 4 in table for 'concat'", table.concat, list, "", 1, 4)
  fails("invalid value (table) at index 2", table.concat, list_of("a", {}))

  if table.move then
    expect(table.concat(table.move(list_of(1, 2, 3, 4), 1, 3, 2)))("1123")
    expect(table.concat(table.move(list_of(1, 2, 3, 4), 2, 4, 1)))("2344")
    expect(table.concat(table.move(list_of(1, 2), 1, 2, 3)))("1212")
    expect(table.concat(table.move(list_of(1, 2), 1, 2, 2, list_of(9))))("912")
    expect(table.concat(table.move(list_of(1, 2), 2, 1, 5)))("12")
  end
end

local queue = {}
for value = 1, 100 do table.insert(queue, 1, value) end
for value = 100, 1, -1 do expect(table.remove(queue, 1))(value) end
expect(next(queue))(nil)

fails("wrong number of arguments to 'insert'", table.insert, {})
fails("wrong number of arguments to 'insert'", table.insert, {}, 1, 2, 3)
fails("table expected, got nil", table.insert, nil, 1)
fails("too many results to unpack", check.unpack, {}, 1, 1e7)

fails(check.version <= 502 and "bad argument #2" or "bad argument #1", table.concat, true, true)

if check.version == 501 then return end

expect(table.pack())({ n = 0 })
expect(table.pack(1, nil, 3))({ 1, nil, 3, n = 3 })
expect(table.remove({}), table.remove({ 1 }, 2), table.remove({ [0] = "zero" }))(nil, nil, "zero")
fails("position out of bounds", table.insert, { 1 }, 3, "x")
fails("position out of bounds", table.insert, { 1 }, 0, "x")
fails("position out of bounds", table.remove, { 1 }, 3)
fails("object length is not " .. check.by_version { [502] = "a number", [503] = "an integer" },
  table.insert, setmetatable({}, { __len = function() return "x" end }), 1)

if check.version == 502 then
  -- The library asks `__len`, but reads and writes the elements raw.
  local function of_length(length, list)
    return setmetatable(list, { __len = function() return length end, __index = error, __newindex = error })
  end
  local list = of_length(2, { "c", "b", "a" })
  expect(table.concat(list), unpack(list))("cb", "c", "b")
  table.sort(list)
  expect(list)({ "b", "c", "a" })
  table.insert(list, "x")
  table.insert(list, 1, "y")
  expect(table.remove(list), list)("b", { "y", nil, "c" })
  expect(unpack(of_length("2.9", {})))(nil, nil)
  fails("invalid value (nil) at index 2", table.concat, of_length(2, { "a" }))
  fails("table expected, got userdata", table.concat, io.stdout)
  fails("too many results to unpack", unpack, {}, -2 ^ 31, 2 ^ 31 - 1)
  expect(unpack({ [2 ^ 31 - 1] = "z" }, 2 ^ 31 - 2, 2 ^ 31 - 1))(nil, "z")
  return
end

local last = math.maxinteger
expect(unpack({ [last] = "z" }, last - 1, last))(nil, "z")
expect(table.concat({ [last - 1] = "y", [last] = "z" }, "-", last - 1, last))("y-z")
expect(table.move({ "a" }, 1, 1, last))({ "a", [last] = "a" })
fails("too many elements to move", table.move, {}, 0, last, 1)
fails("destination wrap around", table.move, {}, 1, 2, last)
fails("too many results to unpack", table.unpack, {}, math.mininteger, last)
