-- The 32-bit operations of Lua 5.2, which 5.3 keeps.
-- abi: 5.2 5.3
local check = require "check"
local expect, fails = check.expect, check.fails

local ALL = 0xFFFFFFFF

expect(bit32.band(), bit32.bor(), bit32.bxor(), bit32.btest())(ALL, 0, 0, true)
expect(bit32.band(7, 14, -1), bit32.bor(1, 2, 0x100000000), bit32.bxor(5, 3, 1), bit32.btest(1, 2))(
  6, 3, 7, false)
expect(bit32.bnot(0), bit32.bnot(-1), bit32.band("3", 2.0))(ALL, 0, 2)
expect(bit32.lshift(1, 31), bit32.lshift(1, 32), bit32.lshift(4, -1), bit32.rshift(-1, 28))(0x80000000, 0, 2, 15)
expect(bit32.arshift(0x80000000, 4), bit32.arshift(-1, 99), bit32.arshift(16, 99), bit32.arshift(-1, -4))(
  0xF8000000, ALL, 0, ALL - 15)
expect(bit32.lrotate(0x80000001, 1), bit32.rrotate(3, 1), bit32.lrotate(3, -33), bit32.rrotate(9, 32))(
  3, 0x80000001, 0x80000001, 9)
expect(bit32.extract(0xABCD, 4, 8), bit32.extract(-1, 0, 32), bit32.extract(2, 1))(0xBC, ALL, 1)
expect(bit32.replace(0xABCD, 0x112, 4, 8), bit32.replace(0, 1, 31))(0xA12D, 0x80000000)

fails("field cannot be negative", bit32.extract, 0, -1)
fails("width must be positive", bit32.extract, 0, 0, 0)
fails("trying to access non-existent bits", bit32.replace, 0, 0, 31, 2)

if check.version == 503 then
  fails("number has no integer representation", bit32.bnot, 0.5)
  return
end

-- 5.2 rounds an operand to the nearest integer, a tie to the even one, and cuts a count short.
for operand, bits in pairs {
  [0.5] = 0, [1.5] = 2, [2.5] = 2, [2.51] = 3, [-0.5] = 0, [-0.6] = ALL, [-1.5] = ALL - 1, [ALL + 0.5] = 0,
  [2 ^ 32 + 5] = 5, [-2 ^ 32 - 5] = ALL - 4, [2 ^ 50 + 3] = 3, [-2 ^ 50 - 1] = ALL,
} do
  for _ = 1, 200 do
    expect(operand, bit32.bor(operand), bit32.band(operand, ALL), bit32.bnot(operand), bit32.rshift(operand, 0))(
      operand, bits, bits, ALL - bits, bits)
  end
end
expect(bit32.lshift(1, 1.9), bit32.rshift(8, -1.9), bit32.extract(0xFF, 1.9, 2.9), bit32.bor("1.5"))(2, 16, 3, 2)
