-- The compression function of SHA-256, on words of 32 bits that are masked after each step.
local BLOCKS = 9000

local constants, state, candidate = {}, {}, 2
while #constants < 64 do
  local divisor = 2
  while candidate % divisor ~= 0 do divisor = divisor + 1 end
  if divisor == candidate then
    constants[#constants + 1] = math.floor(candidate ^ (1 / 3) % 1 * 2 ^ 32)
    if #state < 8 then state[#state + 1] = math.floor(math.sqrt(candidate) % 1 * 2 ^ 32) end
  end
  candidate = candidate + 1
end

local function rotate(word, count) return (word >> count | word << 32 - count) & 0xffffffff end

local function compress(words)
  for index = 17, 64 do
    local far, near = words[index - 15], words[index - 2]
    local mixed = (rotate(far, 7) ~ rotate(far, 18) ~ far >> 3) + (rotate(near, 17) ~ rotate(near, 19) ~ near >> 10)
    words[index] = words[index - 16] + words[index - 7] + mixed & 0xffffffff
  end
  local a, b, c, d, e, f, g, h = table.unpack(state)
  for index = 1, 64 do
    local first = h + (rotate(e, 6) ~ rotate(e, 11) ~ rotate(e, 25)) + (e & f ~ ~e & g) + constants[index] + words[index]
    local second = (rotate(a, 2) ~ rotate(a, 13) ~ rotate(a, 22)) + (a & b ~ a & c ~ b & c)
    h, g, f, e, d, c, b, a = g, f, e, d + first & 0xffffffff, c, b, a, first + second & 0xffffffff
  end
  for index, word in ipairs { a, b, c, d, e, f, g, h } do state[index] = state[index] + word & 0xffffffff end
end

local words = {}
for block = 1, BLOCKS do
  for index = 1, 16 do words[index] = block * index & 0xffffffff end
  compress(words)
end
print(("%08x"):rep(8):format(table.unpack(state)))
