-- Three random generators, with their state in an upvalue, in an array and in an object.
local DRAWS = 900000

local function splitmix(state)
  return function()
    state = state + 0x9e3779b97f4a7c15
    local value = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    value = (value ~ value >> 27) * 0x94d049bb133111eb
    return value ~ value >> 31
  end
end

local function rotate(word, count) return word << count | word >> 64 - count end

local function xoshiro(state)
  local a, b, c, d = state[1], state[2], state[3] ~ state[1], state[4] ~ state[2]
  state[1], state[2], state[3], state[4] = a ~ d, b ~ c, c ~ b << 17, rotate(d, 45)
  return rotate(b * 5, 7) * 9
end

local Permuted = {}
Permuted.__index = Permuted
function Permuted:next()
  local old = self.state
  self.state = old * 6364136223846793005 + self.increment
  local word, count = (old >> 18 ~ old) >> 27 & 0xffffffff, old >> 59
  return (word >> count | word << (-count & 31)) & 0xffffffff
end
function Permuted:below(bound) return self:next() % bound end

local mix = splitmix(1)
local words, permuted = { mix(), mix(), mix(), mix() }, setmetatable({ state = mix(), increment = 3 }, Permuted)
local counts, checksum = { 0, 0, 0, 0, 0, 0 }, 0
for _ = 1, DRAWS do
  checksum = checksum ~ mix() + xoshiro(words)
  local face = permuted:below(6) + 1
  counts[face] = counts[face] + 1
end
print(checksum, table.concat(counts, " "))
