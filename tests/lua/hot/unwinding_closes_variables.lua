-- An error through hot frames and a library callback closes each pending variable once, newest first.
local closed, order = 0, {}
local meta = { __close = function(self, problem)
  closed = closed + 1
  if problem then order[#order + 1] = self.name .. ":" .. problem.code end
end }
local first, second = setmetatable({ name = "outer" }, meta), setmetatable({ name = "inner" }, meta)

local function convert(letter)
  local _ <close> = second
  if letter == "!" then error { code = 7 } end
  return letter:upper()
end
local function shout(text)
  local _ <close> = first
  return (text:gsub(".", convert))
end

for _ = 1, 30000 do assert(shout("ab") == "AB") end
assert(closed == 90000)

local ok, problem = pcall(shout, "a!b")
assert(not ok and problem.code == 7 and closed == 90003)
assert(table.concat(order, " ") == "inner:7 outer:7")
assert(shout("cd") == "CD")
-- abi: 5.4 5.5
