-- tonumber and tostring.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local unpack = check.unpack

for text, number in pairs {
  ["10"] = 10, ["  -7\t\n"] = -7, ["+3"] = 3, ["0x1F"] = 31, ["-0XA"] = -10, ["1.5"] = 1.5, [".5"] = 0.5,
  ["5."] = 5.0, ["1e2"] = 100.0, ["1E-2"] = 0.01, ["0x.8"] = 0.5, ["0x1p4"] = 16.0, ["1e999"] = 1 / 0,
  ["007"] = 7, ["9223372036854775808"] = 2 ^ 63, ["0." .. ("0"):rep(300) .. "1e301"] = 1.0,
} do
  expect(tonumber(text))(number)
end
for _, text in ipairs { "", " ", "1 2", "1e", "0x", "- 1", "1a", "..1", "e1", "1,5" } do
  expect(tonumber(text))(nil)
end
expect(tonumber(nil), tonumber({}), tonumber(true), tonumber(1.5))(nil, nil, nil, 1.5)
expect(tonumber("inf"), tonumber("1\0"))(unpack(by_version { [501] = { 1 / 0, 1 }, [502] = {} }, 1, 2))
fails("value expected", tonumber)

expect(tonumber("ff", 16), tonumber(" 101 ", 2), tonumber("Zz", 36), tonumber("8", 8), tonumber("", 2))(
  255, 5, 1295, nil, nil)
fails("base out of range", tonumber, "1", 37)

expect(tostring(nil), tostring(true), tostring("text"), tostring(-12))("nil", "true", "text", "-12")
expect(tostring(0.1), tostring(1 / 3), tostring(1e15), tostring(1e-5), tostring(-1 / 0))(
  "0.1", by_version { [501] = "0.33333333333333", [505] = "0.33333333333333331" }, "1e+15", "1e-05", "-inf")
expect(tostring(2 ^ 53), tostring(123456.789), tostring(99999.999999999999))(
  by_version { [501] = "9.007199254741e+15", [505] = "9007199254740992.0" }, "123456.789",
  by_version { [501] = "100000", [503] = "100000.0" })
assert(tostring({}):match("^table: " .. check.address .. "$") and tostring(print):match("^function: .*" .. check.address .. "$"))
expect(tostring(setmetatable({}, { __tostring = function() return "custom" end })))("custom")

if check.version == 501 then
  expect(tonumber("0x10", 16), tonumber(11, 2), tonumber("1.5", 10))(16, 3, 1.5)
  return
end

if check.version == 502 then
  expect(tonumber("-ff", 16), tonumber("0xFFFFFFFFFFFFFFFF"), tonumber(11, 2), tonumber("1.5", 10))(-255, 2 ^ 64, 3, nil)
  expect(tostring(-0.0), 1.0 .. "", tostring(setmetatable({}, { __tostring = function() end })))("-0", "1", nil)
  assert(tostring(setmetatable({}, { __name = "Point" })):match("^table: " .. check.address))
  return
end

expect(tonumber("-ff", 16), tonumber("0xFFFFFFFFFFFFFFFF"), tonumber("-9223372036854775808"))(
  -255, -1, math.mininteger)
expect(tostring(math.mininteger), tostring(-0.0), 1.0 .. "")("-9223372036854775808", "-0.0", "1.0")
assert(tostring(setmetatable({}, { __name = "Point" })):match("^Point: " .. check.address))
fails("string expected, got number", tonumber, 1, 2)
fails("'__tostring' must return a string", tostring, setmetatable({}, { __tostring = function() end }))
