-- The words that programs are made of: edge values, operators, patterns and formats.
local choice = require "choice"
local one_of, several, chance = choice.one_of, choice.several, choice.chance

local literals = {}

local function words(text)
  local list = choice.words(text)
  return function() return one_of(list) end
end

literals.small = words "0 1 1 2 2 3 4 5 7 -1 -2 -3"
literals.count = words "1 2 2 3 3 4 5"
literals.field = words "x y z x y name next size a_field_whose_name_is_too_long_to_be_a_short_string"
literals.event = words [[
  __index __index __newindex __newindex __call __add __sub __mul __div __mod __pow __unm __eq __lt __le __concat
  52+ __len
  53+ __idiv __band __bor __bxor __shl __shr __bnot
]]
literals.arithmetic = words "+ + + - - * * / % % ^\n53+ // //"
literals.whole_arithmetic = words "+ + - *\n53+ & | ~ << >>"
literals.order = words "< <= > >="
literals.equality = words "== ~="
literals.operator = words "+ - * / % ^ .. < <= > >= == ~= and or\n53+ // & | ~ << >>"
literals.unary = words "- - not\n53+ ~"

literals.integer_literal = words [[
  4* 1 2 3 5 10 -1 -2
  4* 0
  7 31 32 63 64 65 -63 -64 100 127 128 129 -127 -128 -129 255 256 1000 32767 32768 65535 65536 -65535 -65536
  0xff 0x7fffffff 2147483648 -2147483648 4294967295 4294967296 9007199254740991 9007199254740992
  53+ 9007199254740993 -9007199254740993 math.maxinteger math.mininteger 0x7fffffffffffffff 0x8000000000000000
  53+ 9223372036854775806 0xffffffffffffffff
]]
literals.float_literal = words [[
  2* 1.0 2.0 0.5 -1.0 1.5 -2.5 3.0
  0.1 1e-7 1e15 1e16 1e100 1e308 -1e308 5e-324 127.0 128.0 3.14159 123456.789 .25 2^31 2^53 2^63 -2^63 2^64
  9223372036854775808 math.huge -math.huge math.pi 1e309 (0/0) (1/0)
  0.0 0.0 -0.0
  52+ 0x.8p1 0x1p-1074 0xA.8
]]

local numerals = choice.lines [[
  "10"
  "3"
  "-7"
  "0"
  "0x10"
  "1e2"
  "2.5"
  "3.0"
  " 5 "
  "\t8\n"
  ".5"
  "5."
  "-0x1p4"
  "9223372036854775807"
  "9223372036854775808"
  "-9223372036854775808"
]]
function literals.numeral() return one_of(numerals) end

local strings = choice.lines [=[
  2* ""
  3* "a"
  2* "b"
  2* "abc"
  "x"
  "name"
  'hello world'
  "Hello, World! 123"
  "key = value; other = 42"
  "(a(b)c) [d]"
  "aaa"
  "a\0b"
  "a\0c"
  "\200\255"
  "\r\n\t\\\"\0011"
  "%d%"
  "a.b-c"
  "1e"
  "0x"
  "1 2"
  "inf"
  "nan"
  "z9"
  [[long]]
  "h\195\169llo \226\130\172"
  "a_field_whose_name_is_too_long_to_be_a_short_string"
  "exactly forty bytes of text, no more: 40"
  53+ "\u{10FFFF}\x41\z  \u{7FF}"
  52+ "\x41\z  \x7f"
  53+ "\xed\xa0\x80"
  53+ "\xc0\x80"
  53+ "\xf4\x90\x80\x80"
]=]
function literals.string_literal() return one_of(chance(15) and numerals or strings) end

local pattern_class = words [=[
  a a b c l o . . %a %a %d %s %w %w %p %l %u %x %c %A %S %W %. %% %z [abc] [^a] [a-m] [%d%s] [^%w_] []] [a-] [%]] =
  52+ %g \0
]=]
local pattern_oddity = words "() () () %b() %bab %f[%w] %f[%W] %f[%z] %1 %1 %2 %0 ^ $ ( ) % [ [^ %b %f * -"
local quantifier = words "* + + - ?"

local function pattern_item(depth)
  if chance(12) then return pattern_oddity() end
  if depth < 2 and chance(25) then return "(" .. several(1, 2, "", pattern_item, depth + 1) .. ")" end
  return pattern_class() .. (chance(50) and quantifier() or "")
end

function literals.pattern()
  return '"' .. (chance(15) and "^" or "") .. several(0, 3, "", pattern_item, 0) .. (chance(12) and "$" or "") .. '"'
end

local replacement_item = words "x <> %0 %1 %1 %2 %% %% - %a %"
function literals.replacement() return '"' .. several(0, 3, "", replacement_item) .. '"' end

local flag, width, precision = words "- + # 0 -", words "1 5 12 20 99 100", words ". .0 .1 .3 .14 .20 .99 .100"
local function modifiers()
  return (chance(35) and several(1, 2, "", flag) or "") .. (chance(5) and " " or "")
    .. (chance(40) and width() or "") .. (chance(35) and precision() or "")
end
for name, conversion in pairs {
  integer_format = words "d d i x X o u c",
  float_format = words "f f g g e E G\n52+ a A",
  string_format = words "s s s s q q y F l",
} do
  literals[name] = function() return "%" .. (chance(70) and modifiers() or "") .. conversion() end
end

literals.pack_integer = words "b B h H i I l L j J T i1 i2 i3 I3 i7 i8 I8 i9 I16 i16 i17 i0"
literals.pack_float = words "f d n"
literals.pack_string = words "z s s1 s2 s16 c0 c3 c12 c"
local pack_control = words "< > = ! !2 !4 !8 !3 x Xi4 Xd X y"
function literals.pack_control() return several(0, 2, "", pack_control) end

return literals
