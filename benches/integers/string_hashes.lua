-- FNV-1a and CRC-32 over the bytes of a string, and a hash that takes eight bytes at a time.
local ROUNDS = 110

local function fnv(text)
  local hash = 0xcbf29ce484222325
  for index = 1, #text do hash = (hash ~ text:byte(index)) * 0x100000001b3 end
  return hash
end

local remainders = {}
for byte = 0, 255 do
  local value = byte
  for _ = 1, 8 do value = value >> 1 ~ (value & 1) * 0xedb88320 end
  remainders[byte + 1] = value
end

local function crc(text)
  local value, byte = 0xffffffff, string.byte
  for index = 1, #text do value = remainders[((value ~ byte(text, index)) & 0xff) + 1] ~ value >> 8 end
  return value ~ 0xffffffff
end

local function by_words(text, hash)
  for index = 1, #text - 7, 8 do
    local word = string.unpack("<i8", text, index) * 0x87c37b91114253d5
    hash = ((hash ~ word ~ word >> 47) << 27 | hash >> 37) * 5 + 0x52dce729
  end
  return hash ~ hash >> 33
end

local text, checksum = ("The quick brown fox jumps over the lazy dog. "):rep(700), 0
for round = 1, ROUNDS do checksum = by_words(text, checksum + fnv(text) + crc(text) + round) end
print(checksum)
