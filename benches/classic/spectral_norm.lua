-- The largest singular value of a matrix whose entries a small function computes, by power iteration.
local SIZE = 380

local function entry(row, column)
  local diagonal = row + column - 1
  return 1.0 / (diagonal * (diagonal - 1) * 0.5 + row)
end

local function multiply(vector, result)
  for row = 1, SIZE do
    local sum = 0.0
    for column = 1, SIZE do sum = sum + vector[column] * entry(row, column) end
    result[row] = sum
  end
end

local function multiply_transposed(vector, result)
  for row = 1, SIZE do
    local sum = 0.0
    for column = 1, SIZE do sum = sum + vector[column] * entry(column, row) end
    result[row] = sum
  end
end

local old, new, between = {}, {}, {}
for index = 1, SIZE do new[index] = 1.0 end
for _ = 1, 20 do
  old, new = new, old
  multiply(old, between)
  multiply_transposed(between, new)
end

local across, along = 0.0, 0.0
for index = 1, SIZE do
  across, along = across + old[index] * new[index], along + old[index] * old[index]
end
print(("%.9f"):format(math.sqrt(across / along)))
