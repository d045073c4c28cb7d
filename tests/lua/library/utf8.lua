-- Encoding, decoding and counting characters.
-- abi: 5.3 5.4 5.5
local check = require "check"
local expect, fails, collect = check.expect, check.fails, check.collect

local text = "a\u{E9}\u{20AC}\u{1F600}"

expect(utf8.char(), utf8.char(0x61, 0xE9, 0x20AC, 0x1F600))("", text)
expect(utf8.codepoint(text, 1, -1))(0x61, 0xE9, 0x20AC, 0x1F600)
expect(utf8.codepoint(text, 4))(0x20AC)
expect(utf8.codepoint(text, 3, 2))()
expect(utf8.len(text), utf8.len(text, 4), utf8.len(text, 1, 2), utf8.len(text, 11), utf8.len(""))(
  4, 2, 2, 0, 0)
expect(collect(utf8.codes(text)))({ 1, 2, 4, 7 })
expect(collect(text:gmatch(utf8.charpattern)))({ "a", "\u{E9}", "\u{20AC}", "\u{1F600}" })

for code, length in pairs { [0] = 1, [0x7F] = 1, [0x80] = 2, [0x7FF] = 2, [0x800] = 3, [0xFFFF] = 3,
  [0x10000] = 4, [0x10FFFF] = 4 } do
  expect(#utf8.char(code), utf8.codepoint(utf8.char(code)))(length, code)
end

expect(utf8.offset(text, 3), utf8.offset(text, 5), utf8.offset(text, 6))(4, 11, nil)
expect(utf8.offset(text, -1), utf8.offset(text, -4), utf8.offset(text, -5))(7, 1, nil)
expect(utf8.offset(text, 0, 6), utf8.offset(text, 2, 4), (utf8.offset(text, -1, 4)))(4, 7, 2)
expect({ utf8.offset(text, 3) })({ 4, check.by_version { [505] = 6 } })
fails("initial position is a continuation byte", utf8.offset, text, 1, 3)

for _, invalid in ipairs { "\x80", "\xC0\x80", "\xE0\x9F\xBF", "\xE2\x82", "\xE2x\xAC",
  "\xF4\x90\x80\x80", "\xFE", "\xFF" } do
  expect(utf8.len("ab" .. invalid))(nil, 3)
  fails("invalid UTF-8 code", utf8.codepoint, invalid)
end
fails("invalid UTF-8 code", collect, utf8.codes("a\xFF"))

fails("value out of range", utf8.char, -1)
fails("out of", utf8.codepoint, text, 11)
fails("initial position out of", utf8.len, text, 12)
fails("final position out of", utf8.len, text, 1, 11)
fails("position out of", utf8.offset, text, 1, 12)

if check.version >= 504 then
  local greatest, surrogate = utf8.char(0x7FFFFFFF), utf8.char(0xD800)
  expect(#greatest, utf8.codepoint(greatest, 1, 1, true), utf8.len(surrogate, 1, -1, true))(6, 0x7FFFFFFF, 1)
  expect(utf8.len(surrogate))(nil, 1)
  expect(collect(utf8.codes(greatest .. surrogate, true)))({ 1, 7 })
else
  fails("value out of range", utf8.char, 0x110000)
  expect(utf8.len(utf8.char(0xD800)))(1)
end
