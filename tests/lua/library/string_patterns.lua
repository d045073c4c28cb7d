-- What each kind of pattern item matches, through find, match and gmatch.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local collect = check.collect

expect(("hello"):find("l"))(3, 3)
expect(("hello"):find("l", 4))(4, 4)
expect(("hello"):find("l", -2))(4, 4)
expect(("hello"):find("xyz"))(nil)
expect(("hello"):find(""))(1, 0)
expect(("hello"):find("", 6))(6, 5)
expect((("hello"):find("", 7)))(by_version { [501] = 6, [502] = false } or nil)
expect(("a.b"):find(".", 1, true))(2, 2)
expect(("a\0b\0c"):find("\0c", 1, true))(4, 5)
expect(("aaaab"):find("aab", 1, true))(3, 5)
expect(("key=value"):find("(%w+)=(%w+)"))(1, 9, "key", "value")
expect(("abc"):find("^b", 2))(2, 2)

local bytes = {}
for byte = 0, 255 do bytes[#bytes + 1] = string.char(byte) end
bytes = table.concat(bytes)
local function members(class) return table.concat(collect(bytes:gmatch(class))) end

for letter, count in pairs { a = 52, c = 33, d = 10, l = 26, p = 32, s = 6, u = 26, w = 62, x = 22, z = 1 } do
  local class, opposite = "%" .. letter, "%" .. letter:upper()
  expect(#members(class), #members(opposite))(count, 256 - count)
  expect(members("[" .. class .. "]"), members("[^" .. opposite .. "]"))(members(class), members(class))
end
expect(#members("%g"), #members("."))(by_version { [501] = 1, [502] = 94 }, 256)
expect(members("[a-cx%d]"), members("[]]"), members("[a-]"), members("[%]%-]"))(
  "0123456789abcx", "]", "-a", "-]")
expect(members("[\200-\202]"), members("[z-a]"), #members("[^a]"), #members("[>-\193]"))(
  "\200\201\202", "", 255, 132)
expect(members("[%a-z]"), members("[a^]"))(members("[%a-]"), "^a")

for _, case in ipairs {
  { "aaab", "a*", "aaa" }, { "baa", "a*", "" }, { "baa", "a+", "aa" }, { "aaab", "a-b", "aaab" },
  { "aaa", "a-", "" }, { "ab", "a?a?b", "ab" }, { "aaa", "a*a", "aaa" }, { "aba", "^a.*a$", "aba" },
  { "<a><b>", "<.*>", "<a><b>" }, { "<a><b>", "<.->", "<a>" }, { "a$b", "a$b", "a$b" },
  { "a^b", "a^", "a^" }, { "ab", "b$", "b" }, { "ab", "a$" }, { "ab", "^b" }, { "", "^$", "" },
  { "  x y  ", "^%s*(.-)%s*$", "x y" }, { "1.5e3", "^[+-]?%d+%.?%d*[eE]?%d*$", "1.5e3" },
  { "f(a(b)c)d)", "%b()", "(a(b)c)" }, { "((a)", "%b()", "(a)" }, { "'a' 'b'", "%b''", "'a'" },
  { "(a", "%b()" }, { "THE (quick) fox", "%f[%l]%a+", "quick" }, { "aab", "%f[%w]b" },
  { "x = 'it\"s'", "(['\"]).-%1", "'" }, { "abab", "^(.+)%1$", "ab" }, { "*", "*", "*" },
} do
  expect(case[1]:match(case[2]))(case[3])
end

expect(("abc"):match("((a)(b))(c)"))("ab", "a", "b", "c")
expect(("abc"):match("()b()"))(2, 3)
expect(("abc"):match("(x*)(a)"))("", "a")
expect(("end"):find("%f[%z]"))(4, 3)
expect(select("#", ("a"):rep(32):match(("(a)"):rep(32))))(32)

expect(collect(("one two"):gmatch("%a+")))({ "one", "two" })
expect(collect(("abc"):gmatch("()")))({ 1, 2, 3, 4 })
expect(collect(("a,,b"):gmatch("[^,]*")))(by_version { [501] = { "a", "", "", "b", "" }, [503] = { "a", "", "b" } })
expect(collect(("^a^a"):gmatch("^a")))({ "^a", "^a" })
expect(collect(("abcd"):gmatch(".", 3)))(check.version >= 504 and { "c", "d" } or { "a", "b", "c", "d" })
local step = ("k=v"):gmatch("(%w)=(%w)")
expect(step())("k", "v")
expect(step())()
expect(step())()

expect(("a\0b"):match("a\0."))(by_version { [501] = "a", [502] = "a\0b" })

fails("malformed pattern (ends with '%')", string.match, "a", "a%")
fails("malformed pattern (missing ']')", string.match, "a", "[a")
fails("malformed pattern (missing ']')", string.match, "a", "[^]")
fails("missing '[' after '%f' in pattern", string.match, "a", "%fa")
fails(by_version { [501] = "unbalanced pattern", [502] = "missing arguments to '%b'" }, string.match, "a", "%b(")
fails("invalid capture index", string.match, "a", "(a%1)")
fails("invalid pattern capture", string.match, "a", "a)")
fails("unfinished capture", string.match, "a", "(a")
fails("too many captures", string.match, ("a"):rep(33), ("(a)"):rep(33))
expect(("a"):match("b["))(nil)
expect(#("a"):rep(199):match(("a?"):rep(199)))(199)
if check.version >= 502 then
  fails("pattern too complex", string.match, ("a"):rep(200), ("a?"):rep(200))
end

-- Optional items that give their byte back add no depth, however many there are.
check.expect(("ab"):rep(100000):find(("a?ab"):rep(100000)))(1, 200000)

-- A match comes back to choices that it made long before.
check.expect(("ab" .. ("x,"):rep(60) .. "c"):match("^(a?)(.-)" .. ("x+,?"):rep(59) .. "c$"))("a", "bx,")
