-- Runs code by each route that the VM has, and checks that all give the same results and errors.
local check = require "check"
local agreement = {}

local function pack(...) return { n = select("#", ...), ... } end

--- Values on both sides of the conditions that fast paths test. Each call makes new tables.
local function samples()
  local class = { x = "inherited", [2] = "second" }
  local values = pack(nil, false, true, 0, 1, -1, 2, 3, 255, 256, 2 ^ 31, 0.5, -0.0, -2.5, 1 / 0, 0 / 0,
    "", "#", "x", "2", "0x10", ("long"):rep(11), {}, { 10, 20, 30 }, { 10, nil, 30, x = 1 },
    setmetatable({ 10 }, { __index = class }), setmetatable({}, { __metatable = "locked" }), type)
  if math.type then
    values[values.n + 1], values[values.n + 2], values.n = math.maxinteger, math.mininteger, values.n + 2
  end
  return values
end

local SHARED = samples()

-- An action may change its first argument, so that is never a shared table.
local function outcome(action, first, second)
  local left, right = (type(SHARED[first]) == "table" and samples() or SHARED)[first], SHARED[second]
  math.randomseed(first)
  return pack(left, right, pcall(action, left, right))
end

local function hooked(...)
  debug.sethook(function() end, "crl", 1)
  local results = outcome(...)
  debug.sethook()
  return results
end

--- For every pair of samples, each of `actions` gives the same results, and leaves its arguments
--- the same, with hooks off and on. `normalize` may edit an outcome first.
function agreement.check(label, actions, normalize)
  for first = 1, SHARED.n do
    for second = 1, SHARED.n do
      local expected
      for _, action in ipairs(actions) do
        for _, run in ipairs { outcome, hooked } do
          local results = run(action, first, second)
          if normalize then normalize(results) end
          expected = expected or results
          local agrees, difference = pcall(check.expect(results), expected)
          if not agrees then error(label .. ": " .. difference, 2) end
        end
      end
    end
  end
end

return agreement
