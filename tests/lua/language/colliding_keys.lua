-- no-stress: the tables must be large
-- no-reference: 5.1 takes quadratic time
-- Keys that are chosen to collide still make a table that works, and at a size where a single chain
-- would take many minutes.
local NODES, COUNT = 2 ^ 18, 200000

local function exercise(key_for)
  local t = { [true] = "true", [0.5] = "half", [print] = "print", name = "name", [0] = "zero" }
  for index = 1, COUNT do t[key_for(index)] = index end
  for index = 1, COUNT, 2 do t[key_for(index)] = nil end
  collectgarbage()
  for index = 1, COUNT do assert(t[key_for(index)] == (index % 2 == 0 and index or nil)) end
  local count = 0
  for key, value in pairs(t) do
    assert(rawget(t, key) == value)
    count = count + 1
  end
  assert(count == COUNT / 2 + 5)
  assert(t[true] == "true" and t[0.5] == "half" and t[print] == "print" and t[0] == "zero")
  t.name = t.name .. "d"
  assert(setmetatable({}, { __index = t }).name == "named")
  t.__index = function() return "inherited" end
  assert(setmetatable({}, t).absent == "inherited")
end

-- Numbers of 64 bits, as four digits of 16 with the lowest first.
local DIGIT, SCATTER = 65536, { 0x7c15, 0x7f4a, 0x79b9, 0x9e37 }

local function scattered(digits)
  local product, carry = {}, 0
  for place = 1, 4 do
    for first = 1, place do carry = carry + digits[first] * SCATTER[place + 1 - first] end
    product[place], carry = carry % DIGIT, math.floor(carry / DIGIT)
  end
  return product
end

local function exclusive_or(left, right)
  local result, bit = 0, 1
  for _ = 1, 16 do
    if (left % (2 * bit) < bit) ~= (right % (2 * bit) < bit) then result = result + bit end
    bit = 2 * bit
  end
  return result
end

-- The low bits of each cancel the start that its run has in a plain layout.
local cancelling = {}
for run = 1, COUNT do
  local digits = scattered { run % DIGIT, math.floor(run / DIGIT), 0, 0 }
  digits[1], digits[2] = exclusive_or(digits[1], digits[3]), exclusive_or(digits[2], digits[4])
  digits = scattered(digits)
  cancelling[run] = run * NODES + -(digits[3] + digits[4] * DIGIT) % NODES
end
exercise(function(index) return cancelling[index] end)

-- The last keys share their low bits, which the layout that was fitted to the first ones relies on.
exercise(function(index) return index <= NODES / 2 + 10 and -index or index * NODES end)
exercise(function(index) return index <= NODES / 2 + 10 and index + 0.5 or 1.25 + index * 2 ^ -52 end)

-- The hash of 5.1 reads every second byte of these, and every eighth of the longer ones.
exercise(function(index) return ("%06d"):format(index):gsub(".", "%0-") .. ("-"):rep(24) end)
local before, after = ("<"):rep(105), (">"):rep(121)
exercise(function(index) return before .. ("%06d"):format(index) .. after end)
