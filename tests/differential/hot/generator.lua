-- Expands the shapes of grammar.lua into a program with a hot loop. In a shape,
--   @kind  is a random one of that kind: a rule below, or more shapes;
--   $kind  is a variable in scope that holds one, and can be assigned to;
--   +kind  declares such a variable, for what follows the statement or for the body of its loop.
local choice = require "choice"
local grammar = require "grammar"
local one_of, chance, up_to = choice.one_of, choice.chance, choice.up_to

local shapes, leaves, rules = {}, {}, {}
for kind, text in pairs(grammar) do shapes[kind] = type(text) == "string" and choice.lines(text) or nil end
for kind, text in pairs(grammar.leaves) do leaves[kind] = choice.lines(text) end

local DEEPEST_BLOCK = 3
--- More than a function waits before it is compiled, with `PERIGEE_JIT=early`.
local WARM = 120
--- The variables of loops are only read.
local also_serves = { counter = "integer", reading = "number", integer = "number" }

-- The state of the program being written.
local variables, declared, labels, names, room, depth, statements_left, has_varargs, calls_left, has_holes
--- Whether the innermost function calls its `...` `rest`.
local has_rest

local function variable(kind, is_read)
  local found = { kind == "string" and "string_" or kind }
  for _, candidate in ipairs(variables) do
    if candidate.kind == kind or is_read and also_serves[candidate.kind] == kind then
      found[#found + 1] = candidate.name
    end
  end
  -- The later of two draws favours locals over upvalues.
  return found[math.max(up_to(#found), up_to(#found))]
end

local expand

local function make(kind)
  if rules[kind] then return rules[kind]() end
  if not leaves[kind] then return expand(one_of(shapes[kind] or error("no kind " .. kind))) end
  -- Functions that call each other would take time that grows with the power of their number.
  if kind == "callable" then calls_left = calls_left - 1 end
  if kind == "callable" and calls_left < 0 then return one_of(leaves.callable) end
  if room <= 0 or chance(45) then return chance(70) and variable(kind, true) or expand(one_of(leaves[kind])) end
  room = room - 1
  local text = expand(one_of(shapes[kind]))
  room = room + 1
  return text
end

local function replace(sigil, kind)
  if sigil == "@" then return make(kind) end
  if sigil == "$" then return variable(kind) end
  names = names + 1
  declared[#declared + 1] = { kind = kind, name = kind:sub(1, 1) .. names }
  return declared[#declared].name
end

function expand(shape)
  -- Parentheses would keep a variable from being named in messages.
  return (shape:gsub("([@$+])([%l_]+)", replace):gsub("([^%w_)%]])%((%l%d+)%)", "%1%2"))
end

local function bring_into_scope()
  for index, new in ipairs(declared) do variables[#variables + 1], declared[index] = new, nil end
end

local function statement()
  statements_left = statements_left - 1
  local is_compound = depth < DEEPEST_BLOCK and statements_left > 0 and chance(25)
  local text = make(is_compound and "compound" or "simple")
  bring_into_scope()
  return "do end " .. text .. ";"
end

--- Up to `most` statements and an `ending`, in which what has just been declared is in scope.
local function block(most, ending)
  local outer_count, outer_room = #variables, room
  bring_into_scope()
  depth, room = depth + 1, 2
  local text = "\n" .. choice.several(1, statements_left > 0 and most or 1, "\n", statement) .. "\n"
  text = text .. expand(ending or "") .. "\n"
  depth, room = depth - 1, outer_room
  for index = #variables, outer_count + 1, -1 do variables[index] = nil end
  return (text:gsub("do end ([^(])", "%1"))
end

function rules.block() return block(3) end
function rules.loop() return block(3, chance(25) and "if @boolean then break end" or nil) end
function rules.body() return block(8, chance(50) and "do end (due[turn] or nothing)()" or nil) end
function rules.turns() return WARM + 60 * up_to(4) end
function rules.moment() return WARM + up_to(100) end
function rules.captured() return variable("number", true) end
function rules.place() return make(has_holes and "any_place" or "near_place") end
function rules.hole() return has_holes and "nil" or "0" end
function rules.varargs() return has_varargs and "..." or "nothing()" end

function rules.from_rest() return make(has_rest and "rest_number" or "whole") end

rules["function"] = function()
  if depth >= DEEPEST_BLOCK then return "function(a) return a end" end
  local outer_declared, outer_varargs, outer_rest = declared, has_varargs, has_rest
  declared, has_varargs = {}, chance(_VERSION == "Lua 5.5" and 50 or 25)
  has_rest = has_varargs and _VERSION == "Lua 5.5" and chance(70)
  local parameters = expand(has_varargs and "+number, ..." or "+number, +number") .. (has_rest and "rest" or "")
  local body = block(4, one_of(shapes.leave))
  declared, has_varargs, has_rest = outer_declared, outer_varargs, outer_rest
  return "function(" .. parameters .. ")" .. body .. "end"
end

function rules.label()
  names = names + 1
  labels[#labels + 1] = "label" .. names
  return labels[#labels]
end

function rules.same_label() return table.remove(labels) end

local function declaration(shape)
  statements_left, calls_left = 4, 1
  local text = expand(shape)
  bring_into_scope()
  return text .. ";\n"
end

local runners = choice.words "try try try drive"

--- The text of a program, by the choices from here on, and whether its lists may have holes.
return function()
  has_holes = chance(25)
  variables, declared, labels, names, room, depth, has_varargs = {}, {}, {}, 0, 1, 0, false
  local parts = { grammar.prologue, choice.several(0, 2, "", declaration, "local +callable = @function") }
  parts[#parts + 1] = one_of(runners) .. "(function(...)\n"
  for _, kind in ipairs { "integer", "integer", "number", "number", "object", "list", "any" } do
    parts[#parts + 1] = chance(75) and declaration("local +" .. kind .. " = @" .. kind) or ""
  end
  parts[#parts + 1] = choice.several(0, 2, "", declaration, "due[@moment] = function() @change end")
  statements_left, calls_left = 10, 3
  parts[#parts + 1] = "do " .. make("hot") .. " end\nlocals(1)\nend)\n" .. grammar.epilogue .. "\n"
  return table.concat(parts), has_holes
end
