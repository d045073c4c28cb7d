-- `...name`, where the function only indexes the name and where it needs a table.
-- abi: 5.5
local check = require "check"
local expect, fails, error_of = check.expect, check.fails, check.error_of

local function indexed(key, ...rest) return rest[key], rest.n end
local function from_table(key, ...rest) local own = rest return own[key], own.n end
for _, get in ipairs { indexed, from_table } do
  for key, value in pairs { "a", nil, "c", n = 3 } do expect(get(key, "a", nil, "c"))(value, 3) end
  expect(get(3.0, "a", nil, "c"))("c", 3)
  for _, key in ipairs { 0, -1, 2, 4, 1.5, 0 / 0, "1", "m", "n\0", true, get, (1 << 32) + 1, math.mininteger } do
    expect(get(key, "a", nil, "c"))(nil, 3)
  end
  expect(get(nil, "a"))(nil, 1)
  expect(get())(nil, 0)
  expect(get(300, table.unpack({ [300] = "last" }, 1, 300)))("last", 300)
end

local function pack(...rest) return rest end
expect(pack(), pack(nil, 2, nil), pack() == pack())({ n = 0 }, { nil, 2, n = 3 }, false)
local object = {}
function object:method(first, ...rest) return self, first, rest[1], ... end
expect(object:method(1, 2, 3))(object, 1, 2, 2, 3)

-- `...` reads the table, with the length that `n` has at that time.
local function edited(count, ...rest)
  rest[1], rest[4], rest.n = "first", "fourth", count
  return ...
end
expect(edited(4, 1, 2))("first", 2, nil, "fourth")
expect(edited(1, 1, 2))("first")
expect(edited(0, 1, 2))()
expect(select("#", edited(5000)))(5000)
for _, count in ipairs { -1, 1.0, "1", false, math.maxinteger, math.mininteger } do
  fails("vararg table has no proper 'n'", edited, count)
end
fails("vararg table has no proper 'n'", edited, nil)
fails("stack overflow", edited, 1 << 24)
expect((function(...rest) rest.n = 1 local a, b = ... return a, b end)(1, 2))(1, nil)
expect((function(...rest) setmetatable(rest, { __index = error }).n = 2 return ... end)(1))(1, nil)
expect((function(...rest) (function() rest[2] = "inner" end)() return ... end)(1, 2))(1, "inner")
expect((function(...rest) return function() return rest[1] end end)("kept")())("kept")
expect((function(..._ENV) return n end)(1, 2))(2)
expect((function(...rest) return #rest, rest[rest[1]], rest[rest.n] end)(2, "b", "c"))(3, "b", "c")
expect(coroutine.wrap(function(...rest) collectgarbage() return rest[1][1] end)({ "alive" }))("alive")

expect(error_of "return function(...rest) rest = 1 end")("src:1: attempt to assign to const variable 'rest'")
expect(error_of "return function(...rest) return function() rest = 1 end end")(
  "src:1: attempt to assign to const variable 'rest'")
expect(error_of "return function(...rest, more) end")("src:1: ')' expected near ','")
expect(error_of "(function(...rest) rest.n = 1 rest.x() end)()")("src:1: attempt to call a nil value (field 'x')")

-- The name is a local, which is nil where there is no table.
expect((function(_, ...rest) return debug.getlocal(1, 2) end)(1, 2))("rest", nil)
expect((function(...rest) rest.x = 1 return debug.getlocal(1, 1) end)(2))("rest", { 2, n = 1, x = 1 })
expect((function(...) return debug.getlocal(1, 1) end)(2))("(vararg table)", nil)
expect((function(...rest) debug.setlocal(1, -1, "set") return rest[1] end)(1))("set")
expect((function(...rest) rest.x = 1 return debug.getlocal(1, -1) end)(1))(nil)
for _, sample in ipairs { indexed, from_table } do
  expect(debug.getinfo(sample, "u"))({ nups = 0, nparams = 1, isvararg = true })
  expect(load(string.dump(sample, true))(2, "a", "b"))("b", 2)
end
