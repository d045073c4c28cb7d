-- All ways to place queens on a board, by recursion over arrays of booleans.
local SIZE = 11

local columns, rising, falling = {}, {}, {}
for index = 1, 2 * SIZE do columns[index], rising[index], falling[index] = false, false, false end

local function is_free(row, column)
  return not (columns[column] or rising[row + column] or falling[row - column + SIZE])
end

local function mark(row, column, is_taken)
  columns[column], rising[row + column], falling[row - column + SIZE] = is_taken, is_taken, is_taken
end

local function count_from(row)
  if row > SIZE then return 1 end
  local count = 0
  for column = 1, SIZE do
    if is_free(row, column) then
      mark(row, column, true)
      count = count + count_from(row + 1)
      mark(row, column, false)
    end
  end
  return count
end

print(count_from(1) + count_from(1))
