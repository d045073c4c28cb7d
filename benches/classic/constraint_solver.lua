-- A solver for variables that range over intervals: constraints narrow them, and a search splits them.
local function class()
  local own = {}
  own.__index = own
  return own
end

local Variable = class()
function Variable:is_fixed() return self.low == self.high end
function Variable:narrow(low, high)
  low, high = math.max(low, self.low), math.min(high, self.high)
  if low > high then return false end
  if low ~= self.low or high ~= self.high then
    self.solver:remember(self)
    self.low, self.high = low, high
    for _, constraint in ipairs(self.watchers) do self.solver:wake(constraint) end
  end
  return true
end
function Variable:exclude(value)
  if value == self.low then return self:narrow(value + 1, self.high) end
  return value ~= self.high or self:narrow(self.low, value - 1)
end

local Different = class()
function Different:propagate()
  local left, right = self.left, self.right
  if left:is_fixed() then return right:exclude(left.low) end
  return not right:is_fixed() or left:exclude(right.low)
end

local Less = class()
function Less:propagate()
  local left, right = self.left, self.right
  return left:narrow(left.low, right.high - 1) and right:narrow(left.low + 1, right.high)
end

local Sum = class()
function Sum:propagate()
  local low, high = 0, 0
  for _, term in ipairs(self.terms) do low, high = low + term.low, high + term.high end
  for _, term in ipairs(self.terms) do
    if not term:narrow(self.total - high + term.high, self.total - low + term.low) then return false end
  end
  return true
end

local Solver = class()
function Solver:variable(low, high)
  local variable = setmetatable({ low = low, high = high, solver = self, watchers = {} }, Variable)
  table.insert(self.variables, variable)
  return variable
end
function Solver:post(kind, constraint, variables)
  constraint.is_awake = false
  for _, variable in ipairs(variables) do table.insert(variable.watchers, constraint) end
  self:wake(setmetatable(constraint, kind))
end
function Solver:wake(constraint)
  if not constraint.is_awake then
    constraint.is_awake, self.agenda[#self.agenda + 1] = true, constraint
  end
end
function Solver:remember(variable)
  self.trail = { variable = variable, low = variable.low, high = variable.high, earlier = self.trail }
end
function Solver:undo(mark)
  while self.trail ~= mark do
    local entry = self.trail
    entry.variable.low, entry.variable.high, self.trail = entry.low, entry.high, entry.earlier
  end
end
function Solver:settle()
  local is_possible = true
  while #self.agenda > 0 do
    local constraint = table.remove(self.agenda)
    constraint.is_awake = false
    is_possible = is_possible and constraint:propagate()
  end
  return is_possible
end
function Solver:count_solutions(index)
  local variable = self.variables[index]
  if not variable then return 1 end
  local count = 0
  for value = variable.low, variable.high do
    local mark = self.trail
    self.guesses = self.guesses + 1
    if variable:narrow(value, value) and self:settle() then count = count + self:count_solutions(index + 1) end
    self:undo(mark)
  end
  return count
end

--- Magic squares of four rows with two given corners, without their mirror images.
local GIVEN = { [1] = 1, [16] = 16 }
local solver = setmetatable({ variables = {}, agenda = {}, trail = false, guesses = 0 }, Solver)
local cells = {}
for index = 1, 16 do
  cells[index] = solver:variable(GIVEN[index] or 1, GIVEN[index] or 16)
  for other = 1, index - 1 do
    solver:post(Different, { left = cells[other], right = cells[index] }, { cells[other], cells[index] })
  end
end
local function line(first, stride)
  local terms = { cells[first], cells[first + stride], cells[first + 2 * stride], cells[first + 3 * stride] }
  solver:post(Sum, { terms = terms, total = 34 }, terms)
end
for index = 1, 4 do line(index, 4) line(4 * index - 3, 1) end
line(1, 5) line(4, 3)
solver:post(Less, { left = cells[2], right = cells[5] }, { cells[2], cells[5] })
print(solver:settle() and solver:count_solutions(1), solver.guesses)
