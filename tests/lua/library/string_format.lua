-- Each conversion of string.format, with its flags and its errors.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local run = check.run

for _, case in ipairs {
  { "%d", 0, "0" }, { "%i", -12, "-12" }, { "%5d", 42, "   42" }, { "%-5d|", 42, "42   |" },
  { "%05d", -42, "-0042" }, { "%+d", 0, "+0" }, { "% d", 7, " 7" }, { "%.3d", -7, "-007" },
  { "%06.3d", 7, "   007" }, { "%-05d|", 7, "7    |" }, { "%.0d", 0, "" }, { "%d", "10", "10" },
  { "%x", 255, "ff" }, { "%#X", 255, "0XFF" }, { "%#x", 0, "0" }, { "%#06x", 10, "0x000a" },
  { "%x", -1, "ffffffffffffffff" }, { "%o", 8, "10" }, { "%#o", 8, "010" }, { "%#o", 0, "0" },
  { "%#.0o", 0, "0" }, { "%#.4o", 8, "0010" }, { "%u", 3, "3" }, { "%c", 65, "A" }, { "%-3c|", 65, "A  |" },
  { "%f", 1.5, "1.500000" }, { "%.2f", 2.675, "2.67" }, { "%.0f", 2.5, "2" }, { "%.0f", 3.5, "4" },
  { "%.1f", -0.04, "-0.0" }, { "%08.2f", -1.5, "-0001.50" }, { "%+.1f", 1, "+1.0" }, { "%#.0f", 1, "1." },
  { "%.2f", 0.999, "1.00" }, { "%f", 1 / 0, "inf" }, { "%.3e", 12345.678, "1.235e+04" },
  { "%E", 1, "1.000000E+00" }, { "%g", 100000, "100000" }, { "%g", 1e6, "1e+06" }, { "%g", 0.0001, "0.0001" },
  { "%g", 999999.5, "1e+06" }, { "%.3g", 99.95, "100" }, { "%G", 1e-10, "1E-10" },
  { "%.14g", 0.1 + 0.2, "0.3" }, { "%.17g", 0.1, "0.10000000000000001" },
  { "%s", "text", "text" }, { "%s", 1.5, "1.5" }, { "%6s", "ab", "    ab" }, { "%-6s|", "ab", "ab    |" },
  { "%.2s", "abcdef", "ab" }, { "%4.1s", "abc", "   a" }, { "%.0s", "abc", "" }, { "100%% %s", "", "100% " },
} do
  if check.version == 502 and case[1]:find("[xXou]$") and case[2] < 0 then
    fails("not a non-negative number in proper range", string.format, case[1], case[2])
  else
    expect(case[1]:format(case[2]))(case[3])
  end
end
expect(("%s-%s"):format("a", "b", "unused"), ("a\0%d"):format(1))("a-b", "a\0001")
expect(#("%99.99f"):format(-1e308), #("%99d"):format(1), #("%#.99x"):format(1))(410, 99, 101)
expect(("%5s"):format(("x"):rep(200)))(("x"):rep(200))

local awkward = 'quote" slash\\ line\n return\r zero\0 digit\0001 bell\a high\255'
expect(run("return " .. ("%q"):format(awkward)))(awkward)
expect(("%q"):format("\r\0"))(by_version { [501] = [["\r\000"]], [502] = [["\13\0"]] })

fails("bad argument #2", string.format, "%d")
fails("number expected, got string", string.format, "%d", "x")
fails(by_version { [501] = "invalid option '%y'", [504] = "invalid conversion '%y'" }, string.format, "%y", 1)
fails(by_version { [501] = "width or precision too long", [504] = "invalid conversion specification" },
  string.format, "%100d", 1)

if check.version == 501 then
  expect(("%d %s %c|"):format(3.9, "a\0b", 0))("3 a |")
  fails("string expected, got table", string.format, "%s", {})
  return
end

expect(("%s %s %s"):format(nil, true, setmetatable({}, { __tostring = function() return "object" end })))(
  "nil true object")
expect(("%d %a %s"):format(2.0, 0.5, "a\0b"))("2 0x1p-1 a" .. by_version { [502] = "", [503] = "\0b" })

if check.version == 502 then
  expect(("%d %d %x %5s|"):format(3.9, -3.9, 255.5, "a\0b"))("3 -3 ff     a|")
  expect(("%d %d"):format(-2 ^ 63, 2 ^ 63 - 1024))("-9223372036854775808 9223372036854774784")
  expect(("%x %u"):format(2 ^ 64 - 2048, 2 ^ 63))("fffffffffffff800 9223372036854775808")
  for _, number in ipairs { 2 ^ 63, -2 ^ 64, 1 / 0, -1 / 0, 0 / 0 } do
    fails("not a number in proper range", string.format, "%d", number)
  end
  for _, number in ipairs { -1, 2 ^ 64, 1 / 0, 0 / 0 } do
    fails("not a non-negative number in proper range", string.format, "%x", number)
  end
  fails("string expected, got table", string.format, "%q", {})
  expect(("%q"):format(1.5))('"1.5"')
  return
end

fails("number has no integer representation", string.format, "%d", 1.5)
fails("string contains zeros", string.format, "%5s", "a\0")
fails("value has no literal form", string.format, "%q", {})
for _, value in ipairs { 0, math.mininteger, math.maxinteger, 0.1, -2.0, 1e308, true } do
  expect(run("return " .. ("%q"):format(value)))(value)
end

if check.version >= 504 then
  expect(run(("return %q, %q, %q"):format(1 / 0, -1 / 0, 0 / 0)))(1 / 0, -1 / 0, 0 / 0)
  expect(("table: %p"):format(check), ("%8p"):format(1))(tostring(check), "  (null)")
  for _, specification in ipairs { "%#d", "%+x", "%05s", "%.1c", "%1.2.3f", "%#u" } do
    fails("invalid conversion specification: '" .. specification .. "'", string.format, specification, 1)
  end
  fails("cannot have modifiers", string.format, "%1q", 1)
end
