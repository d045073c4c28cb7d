-- Searches whose boards are single words: the queens, and the moves of Reversi to a fixed depth.
local function queens(free, rising, falling)
  if free == 0 then return 1 end
  local count, choices = 0, free & ~(rising | falling)
  while choices ~= 0 do
    local lowest = choices & -choices
    choices = choices ~ lowest
    count = count + queens(free ~ lowest, (rising | lowest) << 1, (falling | lowest) >> 1)
  end
  return count
end

local INNER = 0x7e7e7e7e7e7e7e7e
local STRIDES = { 1, 7, 8, 9, -1, -7, -8, -9 }

--- The opponent's discs that lie in an unbroken line from any of `starts`.
local function line(starts, theirs, stride)
  if stride % 8 ~= 0 then theirs = theirs & INNER end
  local discs = starts << stride & theirs
  for _ = 1, 5 do discs = discs | discs << stride & theirs end
  return discs
end

local function games(own, theirs, depth)
  if depth == 0 then return 1 end
  local moves, count = 0, 0
  for _, stride in ipairs(STRIDES) do moves = moves | line(own, theirs, stride) << stride end
  moves = moves & ~(own | theirs)
  while moves ~= 0 do
    local move, flipped = moves & -moves, 0
    for _, stride in ipairs(STRIDES) do
      local discs = line(move, theirs, stride)
      if discs << stride & own ~= 0 then flipped = flipped | discs end
    end
    moves, count = moves ~ move, count + games(theirs ~ flipped, own | flipped | move, depth - 1)
  end
  return count
end

print(queens((1 << 12) - 1, 0, 0), games(0x0000000810000000, 0x0000001008000000, 7))
