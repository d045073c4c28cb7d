-- How long each point of a grid stays near the origin: floats in local variables, and nothing else.
local WIDTH, MOST_STEPS = 420, 120

local total = 0
for row = 0, WIDTH - 1 do
  local y = 2.4 * row / WIDTH - 1.2
  for column = 0, WIDTH - 1 do
    local x = 2.6 * column / WIDTH - 2.0
    local real, imaginary, steps = 0.0, 0.0, 0
    while steps < MOST_STEPS and real * real + imaginary * imaginary <= 4.0 do
      real, imaginary = real * real - imaginary * imaginary + x, 2.0 * real * imaginary + y
      steps = steps + 1
    end
    total = total + steps
  end
end
print(total)
