-- The mathematical functions, and the subtypes of their results.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

local function near(actual, expected)
  if math.abs(actual - expected) > 1e-12 then error(actual .. " is not near " .. expected, 2) end
end

near(math.sin(math.pi / 6), 0.5)
near(math.cos(math.pi / 3), 0.5)
near(math.tan(math.pi / 4), 1)
near(math.asin(1) + math.acos(1), math.pi / 2)
near(math.atan(1), math.pi / 4)
near(math.log(math.exp(2)), 2)
expect(math.deg(math.pi), math.rad(180), math.sqrt(16))(180.0, math.pi, 4.0)
if check.version >= 505 then
  expect(math.atan2, math.cosh, math.sinh, math.tanh, math.pow, math.log10)(nil, nil, nil, nil, nil, nil)
else
  near(math.atan2(-1, -1), -3 * math.pi / 4)
  near(math.cosh(1) - math.sinh(1), math.exp(-1))
  near(math.tanh(1), math.sinh(1) / math.cosh(1))
  expect(math.pow(2, 10), math.log10(1000))(1024.0, 3.0)
end
expect(math.sqrt(-1), math.log(0), math.huge)(0 / 0, -1 / 0, 1 / 0)
expect(math.frexp(12))(0.75, 4)
expect(math.ldexp(0.75, 4))(12.0)

expect(math.floor(2.5), math.floor(-2.5), math.floor(3), math.floor("1.5"), math.floor(1e100))(
  2, -3, 3, 1, 1e100)
expect(math.ceil(2.5), math.ceil(-2.5), math.ceil(3), math.ceil(-1 / 0))(3, -2, 3, -1 / 0)
expect(math.abs(-3), math.abs(-3.5), math.abs("-3"))(3, 3.5, 3.0)
expect(math.fmod(7, 3), math.fmod(-7, 3), math.fmod(7, -3), math.fmod(7.5, 2), math.fmod(1, 1 / 0))(
  1, -1, 1, 1.5, 1.0)
expect(select(2, math.modf(-3.25)), select(2, math.modf(1 / 0)), math.modf(-3.25) == -3)(-0.25, 0.0, true)
expect(math.max(1, 2.5, 2), math.min(3, 1, 2), math.max(4), math.max(1, 1.0))(2.5, 1, 4, 1)
fails("bad argument #1", math.max)
fails("number expected, got table", math.floor, {})

local seen = {}
for _ = 1, 300 do
  local fraction, die = math.random(), math.random(-2, 3)
  assert(0 <= fraction and fraction < 1)
  seen[die] = true
end
expect(seen)({ [-2] = true, [-1] = true, [0] = true, true, true, true })
expect(math.random(1), math.random(5, 5))(1, 5)
fails("interval is empty", math.random, 2, 1)
fails("wrong number of arguments", math.random, 1, 2, 3)

-- A seed gives the reference's sequence, which before 5.4 is the C library's.
local sequences = {
  glibc = { [501] = { false, 33, 17 }, [502] = { false, 70, 14 } },
  musl = { [501] = { false, 7, 15 }, [502] = { false, 52, 10 }, [503] = { true, 22, 16 } },
  windows = { [501] = { false, 2, 15 }, [502] = { false, 55, 20 } },
}
sequences[check.system][504] = { true, 50, 15 }
math.randomseed(42)
expect({ math.random() > 0.5, math.random(100), math.random(10, 20) })(by_version(sequences[check.system]))

-- Which of two bad arguments is blamed.
fails("#2", math.fmod, {}, {})
fails(by_version { [501] = "#2", [502] = "#1" }, math.ldexp, {}, {})
if check.version <= 504 then
  fails(by_version { [501] = "#2", [502] = "#1" }, math.pow, {}, {})
  fails(by_version { [501] = "#2", [503] = "#1" }, math.atan2, {}, {})
end

if check.version == 501 then return end

expect(math.log(8, 2), math.log(100, 10))(3.0, 2.0)
near(math.log(81, 3), 4)

if check.version == 502 then return end

expect(math.type(1), math.type(1.0), math.type("1"))("integer", "float", nil)
expect(math.tointeger(3.0), math.tointeger(3.5), math.tointeger(2 ^ 63), math.tointeger({}))(3, nil, nil, nil)
expect(math.ult(1, -1), math.ult(-1, 1), math.maxinteger + 1)(true, false, math.mininteger)
expect(math.abs(math.mininteger), math.fmod(math.mininteger, -1))(math.mininteger, 0)
expect(math.floor(-2 ^ 63), math.ceil(2 ^ 63))(math.mininteger, 2 ^ 63)
expect(math.atan(0, -1))(math.pi)
fails("zero", math.fmod, 1, 0)
