-- The hidden locals of loops, as `debug.getlocal` shows them and as `debug.setlocal` changes them.
-- abi: 5.5
local check = require "check"
local expect, run, error_of = check.expect, check.run, check.error_of

-- The locals of the caller, after its first.
local function locals()
  local found = {}
  for index = 2, math.huge do
    local name, value = debug.getlocal(2, index)
    if not name or name == "(temporary)" then return found end
    found[#found + 1] = { name, value }
  end
end
local function seen_in(loop) return run("local locals = ... " .. loop .. " then return (locals()) end end", locals) end
local STATE = "(for state)"

-- Over integers the reference keeps the turns that are left, and we keep the last value.
local over_integers = seen_in "for i = 10, 50, 5 do if i == 20"
local bound = over_integers[1][2]
assert(bound == 6 or bound == 50)
expect(over_integers)({ { STATE, bound }, { STATE, 5 }, { "i", 20 } })
expect(seen_in "for i = 1.5, 4 do if i > 2")({ { STATE, 4.0 }, { STATE, 1.0 }, { "i", 2.5 } })
expect(seen_in "for k, v in next, { 'a' }, nil, false do if k")(
  { { STATE, next }, { STATE, { "a" } }, { STATE, false }, { "k", 1 }, { "v", "a" } })

-- The variable is the loop's own counter. Each loop runs often enough to be compiled.
local function turns_after(change, first, last)
  local turns, final = 0, nil
  for i = first, last do
    turns, final = turns + 1, i
    if turns == 500 then change() end
  end
  return turns, final
end
local function set(index, value) return function() debug.setlocal(2, index, value) end end
local LIMIT, STEP, COUNTER = 6, 7, 8
expect(turns_after(set(COUNTER, 5000), 1, 1000))(1000, 5500)
if bound == 6 then
  expect(turns_after(set(LIMIT, 2), 1, 1000))(502, 502)
  expect(turns_after(set(STEP, 2), 1, 1000))(1000, 1500)
else
  expect(turns_after(set(LIMIT, 502), 1, 1000))(502, 502)
  expect(turns_after(set(STEP, 2), 1, 1000))(750, 1000)
end
expect(turns_after(set(COUNTER, 990.0), 1.0, 1000))(510, 1000.0)
expect(turns_after(set(LIMIT, 600.0), 1.0, 1000))(600, 600.0)

local list = {}
for index = 1, 1000 do list[index] = index end
for _, iterate in ipairs { ipairs, pairs } do
  expect((function()
    local turns = 0
    for key in iterate(list) do
      turns = turns + 1
      if key == 500 then assert(debug.setlocal(1, 5, 990) == "key") end
    end
    return turns
  end)())(510)
end

-- No assignment reaches the first variable.
for _, source in ipairs {
  "for i = 1, 2 do i = 3 end",
  "for i, v in next, {} do v, i = 1, 2 end",
  "for i = 1, 2 do local function f() i = 3 end end",
  "for i in next, {} do function i() end end",
} do
  expect(error_of(source))("src:1: attempt to assign to const variable 'i'")
end
expect(run "local sum = 0 for i, v in ipairs { 1, 2 } do local i = i * 10 v = v + i sum = sum + v end return sum")(33)
