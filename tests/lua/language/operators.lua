-- Precedence, logic, comparison, concatenation and arithmetic that all versions share.
local check = require "check"
local expect, run = check.expect, check.run

expect(2 + 3 * 4, 2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, 10 - 2 - 3, 1 .. 2 + 3, not 1 == 2, #"ab" + 1)(
  14, 512.0, -4.0, 0.5, 5, "15", false, 3)
expect(7 / 2, 7 % 3, -7 % 3, 7 % -3, 5.5 % 2, -0.5 % 1, 1 / 0, 0 / 0 == 0 / 0)(
  3.5, 1, 2, -2, 1.5, 0.5, math.huge, false)
expect("10" + 1 == 11, "0x10" * "2" == 32, -"2" == -2, 10 .. 20, "1" == 1)(true, true, true, "1020", false)

-- An operation gives the same on constants, on locals, and on any mix of the two.
local operands = { "0", "1", "-1", "3", "127", "128", "-129", "70000", "0.5", "-2.0", "1e300" }
for _, operator in ipairs { "+", "-", "*", "/", "%", "^", "<", "<=", ">", ">=", "==", "~=" } do
  local in_registers = run("return function(a, b) return a " .. operator .. " b end")
  for index, left in ipairs(operands) do
    local right = operands[(index * 5 + #operator) % (#operands - 1) + 2]
    local source = ("local a, b = L, R return (L) @ (R), a @ (R), (L) @ b"):gsub("[LR@]",
      { L = left, R = right, ["@"] = operator })
    local result = in_registers(tonumber(left), tonumber(right))
    expect(run(source))(result, result, result)
  end
end

-- Every nesting of and, or and not, as a value and as a condition.
local leaves = { { "nil" }, { "false", false }, { "1", 1 }, { "yes", "yes" }, { "no", false }, { "(two < 1)", false } }
local function both(a, b) if a then return b end return a end
local function either(a, b) if a then return a end return b end
for index, a in ipairs(leaves) do
  for _, b in ipairs(leaves) do
    local c = leaves[(index + #b[1]) % #leaves + 1]
    for shape, value in pairs {
      ["A and B or C"] = { either(both(a[2], b[2]), c[2]) },
      ["(A or B) and C"] = { both(either(a[2], b[2]), c[2]) },
      ["not (A and B) and C"] = { both(not both(a[2], b[2]), c[2]) },
      ["A or not B or C"] = { either(a[2], either(not b[2], c[2])) },
    } do
      local text = shape:gsub("%u", { A = a[1], B = b[1], C = c[1] })
      local source = "local yes, no, two = ... local taken = false if X then taken = true end return X, taken"
      expect(run(source:gsub("X", text), "yes", false, 2))(value[1], not not value[1])
    end
  end
end

local nan = 0 / 0
expect(nan < 1, nan <= 1, nan > 1, nan >= 1, not (nan < 1), nan ~= nan)(
  false, false, false, false, true, true)
expect({} == {}, print == print, nil == false, 1 == 1.0)(false, true, false, true)

local empty, long = "", ("x"):rep(50)
expect(empty .. empty, long .. empty == long, "a" .. 1 .. "b" .. 2.5 .. empty, #(long .. long .. long))(
  "", true, "a1b2.5", 150)

-- Only 5.4 subtracts zero by adding it, and so loses the sign of a negative zero.
local negative_zero = -1 / math.huge
expect(1 / (negative_zero - 0))(check.version >= 504 and math.huge or -math.huge)
