-- string.byte and string.sub must clamp wild positions and give the right number of results.
local function cut(text, from, to)
  return text:sub(from, to), select("#", text:byte(from, to)), select("#", text:byte(from))
end

for i = 1, 50000 do
  local piece, count, single = cut("abcdef", i % 5 + 1, i % 5 + 2)
  assert(#piece == 2 and count == 2 and single == 1)
end

local function check(expected, ...) assert(table.concat({ cut(...) }, " ") == expected) end
local top, bottom = math.maxinteger or 2 ^ 62, math.mininteger or -2 ^ 62
check(" 0 0", "abcdef", top, bottom)
check("abcdef 6 0", "abcdef", bottom, top)
check(" 0 0", "abcdef", 0x100000001, 0x100000002)
check("ab 2 0", "abcdef", 0, 2)
check("ef 2 1", "abcdef", -2, -1)
check(" 0 0", "", 1, 1)
check("bc 2 1", "abcdef", 2.0, "3")
assert(pcall(cut, "abcdef", 1.5, 2) == (_VERSION == "Lua 5.2"))
-- abi: 5.2 5.3 5.4 5.5
