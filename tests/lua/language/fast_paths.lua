-- Specialised and fused instructions agree with the general ones. A constant operand selects a
-- specialised instruction and a variable does not; a hook runs each instruction alone.
-- no-stress: it makes some hundred thousand calls
local check = require "check"
local agreement = require "agreement"

local function compile(body) return assert(check.compile("local a, b = ... " .. body)) end

-- Only a variable has a name for a message to give.
local function without_names(results)
  if not results[3] then results[4] = results[4]:match("attempt to %a+") end
end

local function with_constant(template, constant)
  local inline = compile((template:gsub("K", constant)))
  local variable = compile("local k k = " .. constant .. " " .. template:gsub("K", "k"))
  agreement.check(template .. " with " .. constant, { inline, variable }, without_names)
end

local operators = { "+", "-", "*", "/", "%", "^", "==", "~=", "<", "<=", ">", ">=" }
if check.version >= 503 then
  for _, operator in ipairs { "//", "&", "|", "~", "<<", ">>" } do operators[#operators + 1] = operator end
end
for _, operator in ipairs(operators) do
  for _, constant in ipairs { "1", "7", "(-3)", "0.5", "2.0", "4294967311" } do
    with_constant("return a " .. operator .. " K, K " .. operator .. " b", constant)
  end
end
for _, constant in ipairs { "nil", "true", "'x'", "2" } do
  with_constant("return a == K, a ~= K", constant)
  with_constant("return a[K], b[K]", constant)
  with_constant("a[K] = b return a[K]", constant)
  with_constant("a.x, a[2], a[b] = K, K, K", constant)
end

-- Constructors get a template on their second run, and fields remember a node.
agreement.check("constructors", {
  function(a, b) return { x = a, y = b, a }, { x = { x = b }, z = a, x = b } end,
  function(a, b)
    local first, inner, second = {}, {}, {}
    first.x, first.y, first[1], inner.x, second.z, second.x = a, b, a, b, a, b
    return first, second
  end,
})
agreement.check("methods", {
  function(a, b) return a:len(b) end,
  function(a, b) local name = "len" return a[name](a, b) end,
}, without_names)
agreement.check("numeric loops", {
  compile "local seen = {} for i = a, b do seen[#seen + 1] = i if #seen == 4 then break end end return seen",
})
