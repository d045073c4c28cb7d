-- Adding zero, multiplying by zero, negating and taking a remainder must keep the sign rules of zero.
local function forms(x)
  return x + 0, x - 0.0, x - -0.0, 0 - x, -x, x * 0, x * -1, x // 1, x % 3
end

local function signs(...)
  local text = ""
  for _, value in ipairs { ... } do
    assert(value == 0)
    text = text .. (1 / value < 0 and "-" or "+")
  end
  return text
end

for i = 1, 50000 do
  local sum, _, _, _, negated = forms(i + 0.5)
  assert(sum == -negated)
end

assert(signs(forms(0.0)) == "++++-+-++")
assert(signs(forms(-0.0)) == "+-+++-+--")
assert(signs(forms(0)) == "+++++++++")
assert(1 / select(9, forms(-3.0)) < 0)
-- abi: 5.4 5.3
