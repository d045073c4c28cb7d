-- A fast Fourier transform and its inverse, in place, over two arrays of floats.
local SIZE, ROUNDS = 4096, 42

local function reorder(real, imaginary)
  local partner = 0
  for index = 0, SIZE - 2 do
    if index < partner then
      real[index + 1], real[partner + 1] = real[partner + 1], real[index + 1]
      imaginary[index + 1], imaginary[partner + 1] = imaginary[partner + 1], imaginary[index + 1]
    end
    local bit = math.floor(SIZE / 2)
    while bit <= partner do partner, bit = partner - bit, math.floor(bit / 2) end
    partner = partner + bit
  end
end

local function transform(real, imaginary, direction)
  reorder(real, imaginary)
  local half = 1
  while half < SIZE do
    for offset = 0, half - 1 do
      local angle = direction * math.pi * offset / half
      local cosine, sine = math.cos(angle), math.sin(angle)
      for low = offset + 1, SIZE, 2 * half do
        local high = low + half
        local x = real[high] * cosine - imaginary[high] * sine
        local y = real[high] * sine + imaginary[high] * cosine
        real[high], imaginary[high] = real[low] - x, imaginary[low] - y
        real[low], imaginary[low] = real[low] + x, imaginary[low] + y
      end
    end
    half = 2 * half
  end
end

local real, imaginary, power = {}, {}, 0.0
for index = 1, SIZE do real[index], imaginary[index] = index * index % 17 / 17, 0.0 end
for round = 1, ROUNDS do
  transform(real, imaginary, -1)
  power = power + real[round + 1] ^ 2 + imaginary[round + 1] ^ 2
  transform(real, imaginary, 1)
  for index = 1, SIZE do real[index], imaginary[index] = real[index] / SIZE, imaginary[index] / SIZE end
end
print(("%.5f %.5f"):format(power, real[10]))
