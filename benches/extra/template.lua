-- A template engine: parses Mustache-like pages into trees and renders them with filters.
local PAGES = 1700

local seed = 41
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function split(text, separator)
  local parts = {}
  for part in text:gmatch("[^" .. separator .. "%s]+") do parts[#parts + 1] = part end
  return parts
end

local function parse(source)
  local open, position = { { children = {} } }, 1
  while true do
    local first, last, sigil, body = source:find("{{([#^/>]?)%s*(.-)%s*}}", position)
    local children = open[#open].children
    table.insert(children, { kind = "text", text = source:sub(position, (first or 0) - 1) })
    if not first then return open[1].children end
    position = last + 1
    if sigil == "/" then
      assert(table.remove(open).name == body, "sections are not nested")
    elseif sigil == ">" then
      table.insert(children, { kind = "partial", name = body })
    elseif sigil == "" then
      local filters = split(body, "|")
      table.insert(children, { kind = "value", path = split(table.remove(filters, 1), "."), filters = filters })
    else
      local kind = sigil == "#" and "section" or "unless"
      table.insert(open, { kind = kind, name = body, path = split(body, "."), children = {} })
      table.insert(children, open[#open])
    end
  end
end

local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;" }
local filters = {
  upper = string.upper,
  money = function(cents) return string.format("%d.%02d", math.floor(cents / 100), cents % 100) end,
  slug = function(text) return (text:lower():gsub("%W+", "-")) end,
  short = function(text) return #text > 18 and text:sub(1, 15) .. "..." or text end,
}

local function resolve(scope, path)
  while scope and scope.data[path[1]] == nil do scope = scope.parent end
  local value = scope and scope.data
  for _, key in ipairs(path) do value = value and value[key] end
  return value
end

local partials, renderers = {}, {}
local function render(nodes, scope, out)
  for _, node in ipairs(nodes) do renderers[node.kind](node, scope, out) end
  return out
end

function renderers.text(node, _, out) out[#out + 1] = node.text end
function renderers.partial(node, scope, out) render(partials[node.name], scope, out) end

function renderers.value(node, scope, out)
  local value = resolve(scope, node.path)
  for _, name in ipairs(node.filters) do value = filters[name](value) end
  out[#out + 1] = tostring(value):gsub('[<>&"]', entities)
end

function renderers.section(node, scope, out)
  local value = resolve(scope, node.path)
  if type(value) == "table" then
    for _, item in ipairs(value) do render(node.children, { data = item, parent = scope }, out) end
  elseif value then
    render(node.children, scope, out)
  end
end

function renderers.unless(node, scope, out)
  if not resolve(scope, node.path) then render(node.children, scope, out) end
end

partials.product = parse([[
<li><a href="/{{ shop.name | slug }}/{{ title | slug }}">{{ title | short }}</a>
  {{#stocked}}<b>{{ price | money }} {{ shop.currency | upper }}</b>{{/stocked}}
  {{^stocked}}<i>sold out</i>{{/stocked}} {{#tags}}<span>{{ tag }}</span>{{/tags}}</li>
]])
local page = [[
<html><head><title>{{ shop.name }}, page {{ number }}</title></head>
<body><h1>Hello, {{ user.name }}</h1>{{#user.admin}}<a href="/admin">Manage</a>{{/user.admin}}
<ul>{{#products}}{{> product }}{{/products}}</ul></body></html>
]]

local words = { "Oak", "Table", "Salt & Pepper", '12" Pan', "Lamp", "<New>", "Woollen", "Chair" }
local shop, sum = { name = "Home & Garden", currency = "eur" }, 0
for number = 1, PAGES do
  local products = {}
  for i = 1, 8 + random(8) do
    local tags = {}
    for t = 1, random(3) do tags[t] = { tag = words[random(#words)] } end
    local title = words[random(#words)] .. " " .. words[random(#words)] .. " " .. random(99)
    products[i] = { title = title, price = random(50000), stocked = random(5) > 1, tags = tags }
  end
  local user = { name = "user" .. random(100), admin = number % 7 == 0 }
  local data = { shop = shop, user = user, number = number, products = products }
  local html = table.concat(render(parse(page), { data = data }, {}))
  sum = (sum * 31 + #html + html:byte(random(#html))) % 1000000007
end
print(string.format("template %d", sum))
