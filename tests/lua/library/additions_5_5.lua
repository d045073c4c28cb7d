-- What the libraries of 5.5 add: `table.create`, floats that read back, and further results.
-- abi: 5.5
local check = require "check"
local expect, fails = check.expect, check.fails

expect(table.create(0), table.create(10, 10), #table.create(100), next(table.create(3, 3)))({}, {}, 0, nil)
fails("number expected, got no value", table.create)
fails("#1 to 'table.create' (out of range)", table.create, -1)
fails("#1 to 'table.create' (out of range)", table.create, 1 << 31)
fails("#2 to 'table.create' (out of range)", table.create, 0, 1 << 31)
fails("#2 to 'table.create' (out of range)", table.create, 0, -1)
fails("table overflow", table.create, 0, (1 << 31) - 1)

-- The room is there from the start.
local before = collectgarbage("count")
local roomy = table.create(20000, 2000)
local reserved = collectgarbage("count")
for index = 1, 20000 do roomy[#roomy + 1] = index end
for index = 1, 2000 do roomy[-index] = index end
assert(reserved - before > 100 and collectgarbage("count") - reserved < 20 and #roomy == 20000)

-- `#` starts in the middle of the array part, and looks near there first.
local function with_keys(size, ...)
  local list = table.create(size)
  for _, key in ipairs { ... } do list[key] = true end
  return list
end
expect(#with_keys(16, 8), #with_keys(16, 1, 5), #with_keys(16, 1, 3), #with_keys(16, 16), #with_keys(16, 8, 9, 16))(
  8, 5, 1, 0, 9)
expect(#with_keys(16, 8, 9, 10, 11, 12, 16), #with_keys(16, 8, 9, 10, 11, 12, 14))(16, 14)
expect(#{ 1, nil, 3 }, #{ nil, 2 }, #{ nil, nil, 3 }, #{ 1, 2, nil, 4 }, #{ 1, nil, 3, nil, 5, 6 })(1, 0, 0, 2, 3)
expect(#table.pack(1, nil, 3), #{ table.unpack({ 1, nil, 3 }, 1, 3) })(1, 1)

-- Keys at every power of two do not lead `#` to a huge border, which no loop could reach.
local keys = {}
for power = 62, 0, -1 do keys[#keys + 1] = ("[%d] = true"):format(1 << power) end
assert(#check.run("return {" .. table.concat(keys, ",") .. "}") < 1 << 40)

-- A float has 15 digits if those read back, and otherwise 17.
for number, text in pairs {
  [0.1] = "0.1", [0.1 + 0.2] = "0.30000000000000004", [math.pi] = "3.1415926535897931", [1e100] = "1e+100",
  [0.123456789012345] = "0.123456789012345", [2 ^ 63] = "9.2233720368547758e+18", [5e-324] = "4.94065645841247e-324",
  [-1.7976931348623157e308] = "-1.7976931348623157e+308",
} do
  expect(tostring(number), number .. "", ("%s"):format(number), table.concat { number })(text, text, text, text)
end
expect(tostring(1e14), tostring(1e15), tostring(1e15 + 2), tostring(-0.0))(
  "100000000000000.0", "1e+15", "1000000000000002.0", "-0.0")
math.randomseed(5)
for _ = 1, 500 do
  local number = string.unpack("d", string.pack("j", math.random(0)))
  if number - number == 0 then expect(tonumber(tostring(number)))(number) end
end
local file = io.tmpfile()
file:write(1 / 3, " ", 2.0, " ", 3):seek("set")
expect(file:read("a"))("0.33333333333333331 2.0 3")

-- A failed write says how many bytes went before it.
file = assert(io.open(check.write_file("data", "")))
expect({ file:write("", "abc") })( -- musl sets no errno.
  check.system == "musl" and { nil, "(no extra info)", 0, 0 } or { nil, "Bad file descriptor", 9, 0 })
local full = assert(io.open("/dev/full", "w"))
full:setvbuf("full", 4096)
local _, message, _, count = full:write("abc", 12, ("x"):rep(100000))
assert(message == "No space left on device" and count >= 5 and count < 100005)

-- `utf8.offset` also gives the last byte of the character.
local text = "a\u{E9}\u{20AC}\u{10000}"
for index, ends in ipairs { { 1, 1 }, { 2, 3 }, { 4, 6 }, { 7, 10 }, { 11, 11 } } do
  expect({ utf8.offset(text, index) }, { utf8.offset(text, 0, ends[2]) })(ends, ends)
end
expect(utf8.offset(text, -1))(7, 10)
expect(utf8.offset(text, 6))(nil)
expect(utf8.offset("", 0))(1, 1)
expect(utf8.offset("\xE2\x82", 1))(1, 2)
fails("initial position is a continuation byte", utf8.offset, "\x80", 0)
fails("initial position is a continuation byte", utf8.offset, "\x80\x80", -1)
