-- Numerals, escapes, long brackets and comments.
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run
local compile = check.compile

expect(0x10, 0XfF, 1e2, .5, 3., 1E-2, 012)(16, 255, 100.0, 0.5, 3.0, 0.01, 12)
expect(("\a\b\f\n\r\t\v\\\"\'"):byte(1, -1))(7, 8, 12, 10, 13, 9, 11, 92, 34, 39)
expect("\65\066\0671", #"\0", "a\
b")("ABC1", 1, "a\nb")

expect([[
first]], [==[]] ]=] \n]==], [[]])("first", "]] ]=] \\n", "")
for _, ending in ipairs { "\n", "\r", "\r\n", "\n\r" } do
  expect(run(("return [[|a||b]], debug.getinfo(1).currentline"):gsub("|", ending)))("a\n\nb", 4)
end
expect(run "--[[ a\n]] return --[==[ ]] ]==] 1 --[ not long\n + 1 --")(2)

for source, complaint in pairs {
  ["x = 'open"] = "unfinished string", ["x = 'a\nb'"] = "unfinished string", ["x = [[open"] = "unfinished long string",
  ["--[[open"] = "unfinished long comment", ["x = [=x"] = "invalid long string delimiter",
  ["x = 1e"] = "malformed number", ["x = 1.2.3"] = "malformed number", ["x = 0xg"] = "malformed number",
  ["x = '\\256'"] = "too large",
} do
  fails(complaint, run, source)
end

if check.version == 501 then
  expect(run [[return "\x41\z\q"]], run "local goto = 1 return goto")("x41zq", 1)
  fails("nesting of [[...]] is deprecated", run, "x = [[ [[ ]]")
  fails("ambiguous syntax", run, "f\n(g)")
  for _, source in ipairs { "x = 1 // 2", "x = 1 & 2", "::label::", ";", "while x do break x() end" } do
    expect((compile(source)))(nil)
  end
  expect(run "return 1\0, 2.5\0\0")(1, 2.5)

  -- The first zero in a function, of either sign, stands for both.
  local echo = setmetatable({}, { __index = function(_, key) return key end })
  for source, signs in pairs { ["t[-0], t[0], 0"] = "-0 -0 -0", ["0, t[-0], -0"] = "0 0 0" } do
    local chunk = compile("local t = ... return " .. source)
    for _, form in ipairs { chunk, compile(string.dump(chunk)) } do
      expect(("%g %g %g"):format(form(echo)))(signs)
    end
  end
  return
end

expect(run [[return "\x41\z
             end", 0x1.8p1, 0xA.]])("Aend", 3.0, 10.0)
fails("invalid escape sequence", run, [[x = "\q"]])
fails("hexadecimal digit expected", run, [[x = "\x4"]])
if check.version == 502 then
  fails("invalid escape sequence", run, [[x = "\u{41}"]])
  for _, source in ipairs { "x = 1 // 2", "x = 1 & 2", "x = ~1", "x = 1 << 2" } do expect((compile(source)))(nil) end
  return
end

expect(run [[return "\u{41}\u{20AC}"]])("A\226\130\172")
fails("missing '}'", run, [[x = "\u{41"]])
fails("UTF-8 value too large", run, [[x = "\u{80000000}"]])
