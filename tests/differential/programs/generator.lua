-- Expands the shapes of grammar.lua into a program. In a shape,
--   @kind  is a random one of that kind: a rule below, a literal, or more shapes;
--   ?kind  is the same, but sometimes a value of the wrong type;
--   $kind  is a variable in scope that holds one, and can be assigned to;
--   +kind  declares such a variable.
local choice = require "choice"
local grammar = require "grammar"
local literals = require "literals"
local one_of, chance = choice.one_of, choice.chance

local shapes, leaves = {}, {}
for _, source in ipairs { grammar, (require "library") } do
  for kind, text in pairs(source) do
    if type(text) == "string" then shapes[kind] = choice.lines(text) end
  end
end
for kind, text in pairs(grammar.leaves) do leaves[kind] = choice.lines(text) end

local DEEPEST_BLOCK = 4
--- What else may be read where one kind is wanted.
local also_serves = { counter = "integer", constant = "number", word = "string", integer = "number" }
--- One of each kind, so that `$kind` always finds a variable.
local PROLOGUE = [[
local fuel, log, try = 400, log, try
local integer, number, string_, boolean, any = 3, 1.5, "text", true, nil
local record, list, thread = {x = 1}, {1, 2}, coroutine.create(steps(2))
]]
local outermost = {
  integer = "integer", number = "number", string = "string_", boolean = "boolean", any = "any",
  record = "record", list = "list", thread = "thread",
}

-- The state of the program being written.
local variables, declared, labels, names, expression_room, block_depth, has_varargs, statements_left
local confusion, line_breaks
--- Whether the innermost function calls its `...` `rest`.
local has_rest

local IS_5_5 = _VERSION == "Lua 5.5"

local rules, expand = {}, nil

local function variable(kind, is_read)
  local found = { outermost[kind] }
  for _, candidate in ipairs(variables) do
    if candidate.kind == kind or is_read and (kind == "any" and candidate.kind ~= "list"
        or also_serves[candidate.kind] == kind) then
      found[#found + 1] = candidate.name
    end
  end
  -- The later of two draws favours locals over upvalues.
  return found[1] and found[math.max(choice.up_to(#found), choice.up_to(#found))]
end

local function make(kind)
  local rule = rules[kind] or literals[kind]
  if rule then return rule() end
  if not leaves[kind] then return expand(one_of(shapes[kind] or error("no kind " .. kind))) end
  if kind ~= "list" and choice.up_to(1000) <= confusion then return "(" .. make("any") .. ")" end
  if expression_room <= 0 or chance(40) then
    return chance(65) and variable(kind, true) or expand(one_of(leaves[kind]))
  end
  expression_room = expression_room - 1
  local text = expand(one_of(shapes[kind]))
  expression_room = expression_room + 1
  return text
end

local function replace(sigil, kind)
  if sigil == "@" then return make(kind) end
  if sigil == "?" then return make(chance(7) and "wrong" or kind) end
  if sigil == "$" then return variable(kind) end
  -- The first variable of a loop is read-only in 5.5.
  if kind == "control" and not IS_5_5 then kind = "any" end
  names = names + 1
  declared[#declared + 1] = { kind = kind, name = kind:sub(1, 1) .. names }
  return declared[#declared].name
end

function expand(shape)
  if line_breaks and chance(15) then shape = shape:gsub('^([^"]*) ([@?])', "%1\n%2") end
  -- Parentheses would keep a variable from being named in messages, and from being indexed in place.
  return (shape:gsub("([@?$+])([%l_]+)", replace):gsub("([^%w_)%]])%((%l%d+)%)", "%1%2"))
end

local function bring_into_scope()
  for index, new in ipairs(declared) do variables[#variables + 1], declared[index] = new, nil end
end

local function statement()
  statements_left = statements_left - 1
  local outer = declared
  declared = {}
  local is_compound = block_depth < DEEPEST_BLOCK and statements_left > 0 and chance(30)
  local text = make(is_compound and "compound" or "simple")
  bring_into_scope()
  declared = outer
  return text .. ";"
end

--- A block, in which `parameters` are in scope, and which may end with one of `endings`.
local function block(parameters, endings)
  local outer_count, outer_room = #variables, expression_room
  for _, parameter in ipairs(parameters) do variables[#variables + 1] = parameter end
  block_depth, expression_room = block_depth + 1, statements_left > 0 and 2 or 0
  local text = "\n" .. choice.several(1, statements_left > 0 and 5 or 1, "\n", statement) .. "\n"
  if endings then text = text .. expand(one_of(endings)) .. "\n" end
  block_depth, expression_room = block_depth - 1, outer_room
  for index = #variables, outer_count + 1, -1 do variables[index] = nil end
  return text
end

function rules.block() return block({}) end

local loop_endings = { "", "", "", "if @boolean then break end", "if @boolean then @leave end" }
function rules.loop()
  local counters = declared
  declared = {}
  return block(counters, loop_endings)
end

rules["function"] = function()
  if block_depth > DEEPEST_BLOCK or statements_left <= 0 then return "function(...) return ... end" end
  local outer_declared, outer_varargs, outer_rest = declared, has_varargs, has_rest
  declared, has_varargs = {}, chance(40)
  has_rest = has_varargs and IS_5_5 and chance(60)
  local list = choice.several(0, 3, ", ", expand, "+any")
  if has_varargs then list = list == "" and "..." or list .. ", ..." end
  if has_rest then list = list .. "rest" end
  local body = expand("@spend") .. block(declared, shapes.leave)
  declared, has_varargs, has_rest = outer_declared, outer_varargs, outer_rest
  return "function(" .. list .. ") " .. body .. "end"
end

function rules.varargs() return has_varargs and "..." or expand("identity(@any, @any)") end

function rules.named_use()
  if has_varargs and has_rest then return make("rest_use") end
  local outer_declared = declared
  declared = {}
  local text = expand("again(function(...rest) @rest_use; @rest_use end, @values)")
  declared = outer_declared
  return text
end

function rules.stored()
  local text = make("any")
  return (text:find("%.%.") or text:find("[%w)]%(")) and "clip(" .. text .. ")" or text
end

function rules.label()
  names = names + 1
  labels[#labels + 1] = "label" .. names
  return labels[#labels]
end

function rules.same_label() return table.remove(labels) end

-- The shapes that these make are the bodies of functions that take no `...`.
for _, kind in ipairs { "simple", "compound" } do
  rules[kind] = function()
    local shape, outer_varargs = one_of(shapes[kind]), has_varargs
    has_varargs = has_varargs and not shape:find("function[ (]")
    local text = expand(shape)
    has_varargs = outer_varargs
    return text
  end
end

local runners = choice.words [[try try try again again drive traced]]

--- Enough constants that the later ones do not fit in an operand.
local function padding()
  local constants = {}
  for index = 1, 260 do constants[index] = index .. ".25" end
  return "local _ = {" .. table.concat(constants, ", ") .. "};"
end

--- The text of a program.
return function(seed)
  choice.seed(seed)
  variables, declared, labels, names, block_depth = {}, {}, {}, 0, 0
  confusion, line_breaks = one_of { 0, 0, 5, 30 }, chance(30)
  local parts = { PROLOGUE }
  for _ = 1, 6 do
    statements_left, expression_room, has_varargs = 12, 2, true
    local opening = chance(20) and expand('hooked("@mask", ') or one_of(runners) .. "("
    local body = (chance(8) and padding() or "") .. block({}, shapes.leave)
    has_varargs = false
    parts[#parts + 1] = opening .. "function(...) fuel = 100; " .. body .. "end, " .. make("values") .. ");\n"
  end
  return table.concat(parts) .. "log(integer, number, string_, boolean, any, record, list, first, second, third)\n"
end
