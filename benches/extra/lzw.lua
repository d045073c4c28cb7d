-- An LZW compressor: packs log text into 12-bit codes, unpacks it and compares the result.
local DOCUMENTS, LINES, CODES = 32, 600, 4096

local seed = 47
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function pack(codes)
  local out = {}
  for i = 1, #codes, 2 do
    local first, second = codes[i], codes[i + 1] or 0
    local middle = first % 16 * 16 + math.floor(second / 256)
    out[#out + 1] = string.char(math.floor(first / 16), middle, second % 256)
  end
  return table.concat(out)
end

local function unpack_codes(packed, count)
  local codes = {}
  for i = 1, #packed, 3 do
    local high, middle, low = packed:byte(i, i + 2)
    codes[#codes + 1] = high * 16 + math.floor(middle / 16)
    if #codes < count then codes[#codes + 1] = middle % 16 * 256 + low end
  end
  return codes
end

local function compress(text)
  local dictionary, size, codes, word = {}, 256, {}, ""
  for byte = 0, 255 do dictionary[string.char(byte)] = byte end
  for i = 1, #text do
    local character = text:sub(i, i)
    local longer = word .. character
    if dictionary[longer] then
      word = longer
    else
      codes[#codes + 1] = dictionary[word]
      if size < CODES then dictionary[longer], size = size, size + 1 end
      word = character
    end
  end
  codes[#codes + 1] = dictionary[word]
  return pack(codes), #codes
end

local function decompress(packed, count)
  local dictionary, size, out, previous = {}, 256, {}, nil
  for byte = 0, 255 do dictionary[byte] = string.char(byte) end
  for i, code in ipairs(unpack_codes(packed, count)) do
    local word = dictionary[code] or previous .. previous:sub(1, 1)
    if previous and size < CODES then dictionary[size], size = previous .. word:sub(1, 1), size + 1 end
    out[i], previous = word, word
  end
  return table.concat(out)
end

local words = {
  "connection", "accepted", "from", "closed", "by", "peer", "request", "timed", "out", "after",
  "cache", "miss", "for", "key", "worker", "started", "stopped", "retrying", "in", "seconds",
}
local function document()
  local lines = {}
  for i = 1, LINES do
    local line = { "[" .. 1000 + i .. "]" }
    for w = 2, 5 + random(8) do line[w] = random(9) == 1 and random(999) or words[random(#words)] end
    lines[i] = table.concat(line, " ")
  end
  return table.concat(lines, "\n")
end

local sum = 0
for _ = 1, DOCUMENTS do
  local text = document()
  local packed, count = compress(text)
  assert(decompress(packed, count) == text)
  sum = (sum * 31 + #packed + packed:byte(random(#packed))) % 1000000007
end
print(string.format("lzw %d", sum))
