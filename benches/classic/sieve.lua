-- The sieve of Eratosthenes in an array of booleans, and the gaps between the primes that it finds.
local LIMIT, ROUNDS = 60000, 130

local function sieve(is_prime, limit)
  for number = 1, limit do is_prime[number] = number > 1 end
  local count, widest, last = 0, 0, 2
  for number = 2, limit do
    if is_prime[number] then
      for multiple = number * number, limit, number do is_prime[multiple] = false end
      count, widest, last = count + 1, math.max(widest, number - last), number
    end
  end
  return count, widest
end

local is_prime, checksum = {}, 0
for round = 1, ROUNDS do
  local count, widest = sieve(is_prime, LIMIT + round)
  checksum = checksum + count + widest
end
print(checksum)
