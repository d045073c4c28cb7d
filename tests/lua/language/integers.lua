-- The integer subtype: wrapping, division, bits and exact comparison with floats.
-- abi: 5.3 5.4 5.5
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local error_of = check.error_of

local greatest, least = math.maxinteger, math.mininteger

expect(1 + 1, 1 + 1.0, 4 / 2, 2 ^ 2, 3 * 2, -(3))(2, 2.0, 2.0, 4.0, 6, -3)
expect(greatest + 1, least - 1, greatest * 2, -least)(least, greatest, -2, least)
expect(7 // 2, -7 // 2, 7 // -2, 7.0 // 2, least // -1, least % -1, 1 // 0.0)(3, -4, -4, 3.0, least, 0, 1 / 0)
expect((1 << 40) % 7, -(1 << 40) // 3, 5 % greatest, -5 % greatest)(2, -366503875926, 5, greatest - 5)
expect(1 % math.huge, -1 % math.huge, 1 % -math.huge)(1.0, math.huge, -math.huge)
expect(error_of "return 1 // 0", error_of "return 1 % 0")(
  "src:1: attempt to divide by zero", "src:1: attempt to perform 'n%0'")

expect(5 & 3, 5 | 3, 5 ~ 3, ~0, 2.0 | 1, 1 | 2 ~ 3 & 4 << 1)(1, 7, 6, -1, 3, 3)
for count, results in pairs { [0] = { -1, -1 }, [1] = { -2, greatest }, [63] = { least, 1 },
  [64] = { 0, 0 }, [least] = { 0, 0 } } do
  expect(-1 << count, -1 >> count)(results[1], results[2])
  expect(-1 >> -count, -1 << -count)(results[1], results[2])
end
fails("has no integer representation", function(x) return x | 1 end, 1.5)
fails("has no integer representation", function(x) return x | 1 end, 2 ^ 63)
fails("attempt to perform bitwise operation on a table value", function(x) return ~x end, {})

local big = 1 << 53
expect(big + 1 == big + 0.0, big + 1 > big + 0.0, greatest < 2 ^ 63, greatest == 2 ^ 63, least == -2 ^ 63)(
  false, true, true, false, true)
expect(greatest < 0 / 0, least >= 0 / 0, least > -1 / 0, 1 <= 1.5, 2 <= 1.5)(false, false, true, true, false)

expect(9223372036854775807, 9223372036854775808, 0xFFFFFFFFFFFFFFFF, 0x10000000000000001)(
  greatest, 2 ^ 63, -1, 1)
expect("1" + 1, "1.0" + 1)(by_version { [501] = 2.0, [504] = 2 }, 2.0)

local keyed = { [1.0] = "one", [2 ^ 53] = "big", [0.5] = "half" }
expect(keyed[1], keyed[big], next({ [2.0] = true }))("one", "big", 2, true)
