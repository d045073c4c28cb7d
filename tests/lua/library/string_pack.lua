-- Binary layouts: sizes, byte order, alignment and range checks.
-- abi: 5.3 5.4 5.5
local check = require "check"
local expect, fails = check.expect, check.fails

local pack, packsize = string.pack, string.packsize

for size = 1, 16 do
  for _, order in ipairs { "<", ">", "=" } do
    local signed, unsigned = order .. "i" .. size, order .. "I" .. size
    local greatest = size < 8 and (1 << 8 * size - 1) - 1 or math.maxinteger
    for _, value in ipairs { 0, -1, greatest, -greatest - 1 } do
      expect(signed:unpack(signed:pack(value)))(value, size + 1)
    end
    expect(unsigned:unpack(unsigned:pack(greatest)))(greatest, size + 1)
    if size < 8 then
      fails("integer overflow", pack, signed, greatest + 1)
      fails("integer overflow", pack, signed, -greatest - 2)
      fails("unsigned overflow", pack, unsigned, 2 * greatest + 2)
    elseif size > 8 then
      fails("does not fit into Lua Integer", string.unpack, signed, ("\1"):rep(size))
    end
  end
end

expect(pack("<i3 >i3", 0x010203, 0x010203), pack("<I9", -1))("\3\2\1\1\2\3", ("\255"):rep(8) .. "\0")
expect(packsize("bBhHiIlLjJTfdn"), packsize("c5 x"), packsize(""))(check.is_windows and 66 or 74, 6, 0)
expect(string.unpack(">f <d n", pack(">f <d n", 0.5, 0.1, -1 / 0)))(0.5, 0.1, -1 / 0, 21)

expect(pack("z s1 >s2 c4", "a", "bc", "", "d"))("a\0\2bc\0\0d\0\0\0")
expect(string.unpack("z s1 c2", "a\0\2bcde"))("a", "bc", "de", 8)
expect(string.unpack("B", "abc", -1))(99, 4)
expect(string.unpack("c0", "abc", 4))("", 4)

expect(packsize("b i4"), packsize("!b i4"), packsize("!2 b d"), packsize("!b Xd"), packsize("!b c3 h"))(
  5, 8, 10, 8, 6)
expect(pack("<!4 b i4", 1, 2))("\1\0\0\0\2\0\0\0")
expect(string.unpack("<!4 i4", "....\7\0\0\0", 3))(7, 9)

fails("out of limits [1,16]", pack, "i17", 0)
fails("invalid format option 'y'", pack, "y")
fails("missing size for format option 'c'", pack, "c", "")
fails("invalid next option for option 'X'", pack, "X")
fails("alignment not power of 2", pack, "!4 i3", 0)
fails("number expected, got nil", pack, "i")
fails("string longer than given size", pack, "c1", "ab")
fails("string contains zeros", pack, "z", "\0")
fails("does not fit in given size", pack, "s1", ("x"):rep(256))
fails("variable-length format", packsize, "z")
if check.version >= 505 then
  check.expect(packsize("c2000000000 c2000000000"))(4000000000)
  fails("format result too large", packsize, ("c900000000000000000"):rep(11))
else
  fails("format result too large", packsize, "c2000000000 c2000000000")
end
fails("data string too short", string.unpack, "i4", "abc")
fails("data string too short", string.unpack, "s1", "\5abc")
fails("initial position out of string", string.unpack, "b", "abc", 5)
if check.version >= 504 then
  fails("unfinished string for format 'z'", string.unpack, "z", "abc")
end

-- In 5.3 the end of the data ends a string too, and then nothing more can be read.
if check.version == 503 then
  check.expect(string.unpack("z", "ab"))("ab", 4)
  check.fails("too short", string.unpack, "zz", "ab")
end
