-- lua corpus.lua TARGET DIRECTORY FILE...: cuts the project's own tests into first inputs for a target.
local target, directory = ...
local load = loadstring or load
local count = 0

local function add(input)
  count = count + 1
  local file = assert(io.open(("%s/seed-%d"):format(directory, count), "wb"))
  assert(file:write(input))
  file:close()
end

-- Stand-ins for the helpers that the tests call, so that a piece of a test runs to its end.
local PRELUDE = "local function expect() return expect end local gives, check = expect,"
  .. " setmetatable({}, {__index = expect}) local function require() return check end\n"

local function add_code(source)
  local compiled = load(PRELUDE .. source, "=seed")
  if compiled then add(target == "source" and PRELUDE .. source or string.dump(compiled, count % 2 == 0)) end
end

local function literals(line)
  local found = {}
  for literal in line:gmatch('"[^"]*"') do
    local value = load("return " .. literal)
    found[#found + 1] = value and value()
  end
  return found
end

local MARKS = { pattern = { "find", "match", "gsub" }, format = { "format" }, pack = { "pack" }, number = { "number" } }

local function add_line(line)
  for _, mark in ipairs(MARKS[target]) do
    local values = line:find(mark, 1, true) and literals(line) or {}
    if target == "pattern" and values[2] then values[1], values[2] = values[2], values[1] end
    if target == "format" then
      for number in line:gmatch("[ (](%-?%d[%w.]*)") do values[#values + 1] = number end
    end
    if target == "pack" and values[1] then values[2] = ("\1\0\2"):rep(12) end
    if target == "number" then
      for _, value in ipairs(values) do add(value) end
    elseif values[1] then
      add(table.concat(values, "\255"))
    end
  end
end

-- The inputs of `hot` are only choices, so any bytes will do.
for _ = 1, target == "hot" and 50 or 0 do add((("."):rep(600):gsub(".", function() return string.char(math.random(0, 255)) end))) end

for index = 3, target == "hot" and 0 or select("#", ...) do
  local text = assert(io.open((select(index, ...)), "rb")):read("*a")
  if MARKS[target] then
    text:gsub("[^\n]+", add_line)
  else
    (text .. "\n\n"):gsub("(.-)\n\n", add_code)
    text:gsub("%[%[(.-)%]%]", add_code)
  end
end
