-- The Levenshtein distance between all pairs of some strings: bytes, minima and two rows of numbers.
local COUNT, LENGTH = 26, 90

local function distance(from, to)
  local above, row = {}, {}
  for j = 1, #to + 1 do above[j] = j - 1 end
  for i = 1, #from do
    local letter = from:byte(i)
    row[1] = i
    for j = 1, #to do
      local cost = letter == to:byte(j) and 0 or 1
      row[j + 1] = math.min(above[j + 1] + 1, row[j] + 1, above[j] + cost)
    end
    above, row = row, above
  end
  return above[#to + 1]
end

local words, seed = {}, 3
for index = 1, COUNT do
  local letters = {}
  for position = 1, LENGTH - index % 7 do
    seed = seed * 16807 % 2147483647
    letters[position] = string.char(97 + seed % 4)
  end
  words[index] = table.concat(letters)
end

local total = 0
for i = 1, COUNT do
  for j = i + 1, COUNT do total = total + distance(words[i], words[j]) end
end
print(total)
