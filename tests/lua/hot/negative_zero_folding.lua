-- Adding zero, multiplying by zero, negating and taking a remainder must keep the sign rules of zero.
local floored = math.type and "x // 1" or "math.floor(x)"
local forms = load("local x = ... return x + 0, x - 0.0, x - -0.0, 0 - x, -x, x * 0, x * -1, " .. floored .. ", x % 3")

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
if math.type then
  assert(signs(forms(-0.0)) == "+-+++-+--")
  assert(signs(forms(0)) == "+++++++++")
  assert(1 / select(9, forms(-3.0)) < 0)
else
  assert(signs(forms(-0.0)) == "+-+++-+-+")
  assert(1 / select(9, forms(-3.0)) > 0)
end
-- abi: 5.2 5.3 5.4 5.5
