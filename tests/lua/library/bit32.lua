-- The 32-bit operations that Lua 5.3 keeps from 5.2.
-- abi: 5.3
local check = require "check"
local expect, fails = check.expect, check.fails

local ALL = 0xFFFFFFFF

expect(bit32.band(), bit32.bor(), bit32.bxor(), bit32.btest())(ALL, 0, 0, true)
expect(bit32.band(7, 14, -1), bit32.bor(1, 2, 1 << 32), bit32.bxor(5, 3, 1), bit32.btest(1, 2))(
  6, 3, 7, false)
expect(bit32.bnot(0), bit32.bnot(-1), bit32.band("3", 2.0))(ALL, 0, 2)
expect(bit32.lshift(1, 31), bit32.lshift(1, 32), bit32.lshift(4, -1), bit32.rshift(-1, 28))(1 << 31, 0, 2, 15)
expect(bit32.arshift(1 << 31, 4), bit32.arshift(-1, 99), bit32.arshift(16, 99), bit32.arshift(-1, -4))(
  0xF8000000, ALL, 0, ALL - 15)
expect(bit32.lrotate(0x80000001, 1), bit32.rrotate(3, 1), bit32.lrotate(3, -33), bit32.rrotate(9, 32))(
  3, 0x80000001, 0x80000001, 9)
expect(bit32.extract(0xABCD, 4, 8), bit32.extract(-1, 0, 32), bit32.extract(2, 1))(0xBC, ALL, 1)
expect(bit32.replace(0xABCD, 0x112, 4, 8), bit32.replace(0, 1, 31))(0xA12D, 1 << 31)

fails("field cannot be negative", bit32.extract, 0, -1)
fails("width must be positive", bit32.extract, 0, 0, 0)
fails("trying to access non-existent bits", bit32.replace, 0, 0, 31, 2)
fails("number has no integer representation", bit32.bnot, 0.5)
