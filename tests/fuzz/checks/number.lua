-- The input is a numeral, for `tonumber`, the lexer and arithmetic on strings.
local input = ...
local load = loadstring or load

tonumber(input, 2 + #input % 35)
local number = tonumber(input)
local converts, product = pcall(function() return input * 1 end)
assert(converts == (number ~= nil), "tonumber and arithmetic")
if not number or number ~= number then return end
assert(product == number or product == number + 0.0, "the value in arithmetic")

if input:find("^%.?%d") and not input:find("%z") then
  local literal = load("return " .. input)
  assert(literal and literal() == number or _VERSION == "Lua 5.1", "tonumber and the lexer")
end
if math.abs(number) == math.huge then return end
if math.type and math.type(number) == "integer" then
  assert(tonumber(tostring(number)) == number, "an integer's round trip")
else
  assert(tonumber(("%.17g"):format(number)) + 0.0 == number, "a float's round trip")
  -- The flag sends the conversion through the C library, and changes nothing else.
  local expected = ("%1.14g"):format(number)
  assert(tostring(number) == expected or tostring(number) == expected .. ".0", "tostring and printf")
end
