-- Division: modular powers for a test of primes, greatest common divisors, and decimal digits.
local FIRST, COUNT = 2000000001, 70000

local function power(base, exponent, modulus)
  local result = 1
  while exponent > 0 do
    if exponent & 1 == 1 then result = result * base % modulus end
    base, exponent = base * base % modulus, exponent // 2
  end
  return result
end

local function common_divisor(a, b)
  while b ~= 0 do a, b = b, a % b end
  return a
end

local function digit_sum(number)
  local sum = 0
  while number > 0 do sum, number = sum + number % 10, number // 10 end
  return sum
end

local likely_primes, checksum = 0, 0
for number = FIRST, FIRST + 4 * COUNT, 2 do
  if power(2, number - 1, number) == 1 then likely_primes = likely_primes + 1 end
  checksum = checksum + common_divisor(number, 1234567890) + digit_sum(number * 7919)
end
print(likely_primes, checksum)
