-- The product of two matrices that are arrays of rows, and Gaussian elimination of the result.
local SIZE, ROUNDS = 140, 6

local function matrix(seed)
  local rows = {}
  for i = 1, SIZE do
    rows[i] = {}
    for j = 1, SIZE do
      seed = seed * 16807 % 2147483647
      rows[i][j] = seed / 2147483647 - 0.5
    end
  end
  return rows
end

local function multiply(a, b)
  local product = {}
  for i = 1, SIZE do
    local row, own = {}, a[i]
    for j = 1, SIZE do
      local sum = 0.0
      for k = 1, SIZE do sum = sum + own[k] * b[k][j] end
      row[j] = sum
    end
    product[i] = row
  end
  return product
end

local function log_of_determinant(a)
  local total = 0.0
  for j = 1, SIZE do
    local best = j
    for i = j + 1, SIZE do
      if math.abs(a[i][j]) > math.abs(a[best][j]) then best = i end
    end
    a[j], a[best] = a[best], a[j]
    for i = j + 1, SIZE do
      local factor = a[i][j] / a[j][j]
      for k = j + 1, SIZE do a[i][k] = a[i][k] - factor * a[j][k] end
    end
    total = total + math.log(math.abs(a[j][j]))
  end
  return total
end

local total = 0.0
for round = 1, ROUNDS do total = total + log_of_determinant(multiply(matrix(round), matrix(round + 100))) end
print(("%.4f"):format(total))
