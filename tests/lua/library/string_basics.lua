-- Slicing, bytes, case, repetition and the metatable of strings.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

expect(("hello"):len(), #"a\0b", string.len(123))(5, 3, 3)

for _, case in ipairs {
  { 2, 4, "ell" }, { 2, nil, "ello" }, { -3, -2, "ll" }, { 0, 0, "" }, { 0, 2, "he" }, { 4, 2, "" },
  { -100, 100, "hello" }, { 6, nil, "" }, { 5, 5, "o" }, { 1, -6, "" }, { -1, nil, "o" },
} do
  expect(("hello"):sub(case[1], case[2]))(case[3])
end
expect(("a\0b\0"):sub(2, 3))("\0b")
fails("number expected, got no value", string.sub, "a")

expect(("abc"):byte())(97)
expect(("abc"):byte(-1))(99)
expect(("abc"):byte(-10, 10))(97, 98, 99)
expect(("abc"):byte(0))()
expect(("abc"):byte(4))()
expect(("\255\0"):byte(1, 2))(255, 0)
expect(select("#", ("x"):rep(500):byte(1, -1)))(500)

expect(string.char(), string.char(0, 255, "65"))("", "\0\255A")
fails(by_version { [501] = "invalid value", [502] = "value out of range" }, string.char, 256)
fails("#2", string.char, 1, -1)

expect(("aB\0c1\200"):upper(), ("aB\0C1\200"):lower())("AB\0C1\200", "ab\0c1\200")
expect((""):reverse(), ("ab\0c"):reverse())("", "c\0ba")

expect(("ab"):rep(3), ("ab"):rep(1), ("ab"):rep(0), ("ab"):rep(-1), (""):rep(1000))(
  "ababab", "ab", "", "", "")
for count = 1, 20 do
  expect(select(2, ("abc"):rep(count):gsub("abc", "")), #("abc"):rep(count))(count, 3 * count)
end
if check.version >= 502 then
  expect(("ab"):rep(3, ", "), ("ab"):rep(1, ", "), (""):rep(3, "-"), ("a"):rep(0, "-"))(
    "ab, ab, ab", "ab", "--", "")
else
  expect(("ab"):rep(2, "ignored"))("abab")
end
if check.version >= 503 then
  fails("resulting string too large", string.rep, "ab", math.maxinteger)
  expect(("abc"):sub(math.mininteger, math.maxinteger))("abc")
  fails("number has no integer representation", string.sub, "abc", 1.5)
else
  expect(("abc"):sub(1.9, 2.9))("ab")
end

-- Short and long strings are equal by content, however they were made.
for _, length in ipairs { 1, 39, 40, 41, 300 } do
  local whole, joined = ("x"):rep(length), ("x"):rep(length - 1) .. "x"
  expect(whole == joined, ({ [whole] = true })[joined])(true, true)
end

expect("a" < "b", "a" < "ab", "" < "a", "a\0b" < "a\0c", "a" < "a\0", "Z" < "a")(
  true, true, true, true, true, true)
expect("a\0" <= "a", "b" <= "b", "\200" > "z")(false, true, true)

expect(getmetatable("").__index == string, ("x").missing)(true, nil)
function string.twice(text) return text .. text end
expect(("ab"):twice())("abab")
