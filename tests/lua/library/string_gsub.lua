-- Replacement by template, table and function.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

expect(("hello world"):gsub("o", "0"))("hell0 w0rld", 2)
expect(("hello world"):gsub("o", "0", 1))("hell0 world", 1)
expect(("hello"):gsub("l", "L", 0))("hello", 0)
expect(("hello"):gsub("x", "y"))("hello", 0)
expect(("aaa"):gsub("^a", "b"))("baa", 1)
expect(("abc"):gsub("", "-"))("-a-b-c-", 4)
expect((""):gsub("^$", "empty"))("empty", 1)
expect((("a b"):gsub("%s*", "_")))(by_version { [501] = "_a__b_", [503] = "_a_b_" })
expect(string.gsub(1234, 2, 5))("1534", 1)

expect(("ab cd"):gsub("(%w)(%w)", "%2%1"))("ba dc", 2)
expect(("ab"):gsub("%w", "%0%1%%"))("aa%bb%", 2)
expect(("ab"):gsub("()", "%1"))("1a2b3", 3)
fails("invalid capture index", string.gsub, "ab", "(a)", "%2")
if check.version >= 502 then
  fails("invalid use of '%' in replacement string", string.gsub, "a", "a", "%x")
else
  expect(("a"):gsub("a", "%x"))("x", 1)
end

expect(("$a $b $c"):gsub("%$(%w)", { a = "A", b = false }))("A $b $c", 3)
expect(("ab"):gsub("().", { 10, 20 }))("1020", 2)
expect(("ab"):gsub(".", setmetatable({}, { __index = function(_, key) return key:upper() end })))("AB", 2)

expect(("a=1,b=2"):gsub("(%w)=(%w)", function(key, value) return value .. key end))("1a,2b", 2)
expect(("abc"):gsub(".", function(letter) return letter == "b" and "%1" end))("a%1c", 3)
expect(("ab cd"):gsub("%w+", function(word) return (word:gsub(".", "%0%0")) end))("aabb ccdd", 2)
fails("invalid replacement value (a table)", string.gsub, "a", "a", function() return {} end)
fails("invalid replacement value (a boolean)", string.gsub, "a", "a", { a = true })
fails("string/function/table expected", string.gsub, "a", "a")
fails("from inside", string.gsub, "a", "a", function() error("from inside") end)

-- The result survives collections while it outgrows every buffer.
local piece = ("x"):rep(700)
local long = ("a"):rep(40):gsub("a", function() collectgarbage() return piece end)
expect(long == piece:rep(40))(true)
