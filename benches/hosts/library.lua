-- Library functions and operators on large operands.
local load, unpack = loadstring or load, unpack or table.unpack
local rows = {}

local MODULE = "local M = {} "
  .. ("function M.f(a, b) if a then return b.x + 1 end for i = 1, a do b[i] = 's' end end "):rep(100)
  .. "return M"
local PROSE = ("the quick brown fox jumps over the lazy dog, "):rep(2000)

-- Sums the results of `count` calls.
local function repeated(count, work)
  return function()
    local sum = 0
    for i = 1, count do sum = sum + work(i) end
    return sum
  end
end

function rows.load_chunk()
  local chunk = string.dump(load(MODULE))
  return repeated(2000, function() return load(chunk)().f(1, { x = 1 }) end)()
end

rows.load_source = repeated(300, function() return load(MODULE)().f(1, { x = 1 }) end)

-- Real code has longer functions than MODULE, with loops and closures.
function rows.load_real_chunk()
  local here = debug.getinfo(1, "S").source:sub(2)
  local chunk = string.dump(assert(loadfile((here:gsub("hosts/library.lua$", "lua/json.lua")))))
  return repeated(15000, function() return load(chunk) and 1 end)()
end

function rows.dump()
  local main = load(MODULE)
  return repeated(3000, function() return #string.dump(main) end)()
end

rows.join_long_strings = repeated(10000, function(i) return #(PROSE .. i .. PROSE) end)

rows.append_to_string = repeated(30, function()
  local text = ""
  for i = 1, 2000 do text = text .. "one more line of the report, number " .. i end
  return #text
end)

function rows.concat_long_strings()
  local parts = {}
  for i = 1, 100 do parts[i] = PROSE:sub(i, i + 1000) end
  return repeated(5000, function() return #table.concat(parts, "\n") end)()
end

rows.repeat_string = repeated(1000, function(i) return #("ab"):rep(10000 + i) + #PROSE:rep(3) end)

function rows.find_plain()
  local text = PROSE .. "the end!"
  return repeated(2000, function() return text:find("the end", 1, true) + text:find("!") end)()
end

function rows.find_pattern()
  local text = PROSE .. "id=42"
  return repeated(50, function() return text:find("%d+") + text:find("id=(.)") + #text:match(".*=") end)()
end

rows.gsub_long_string = repeated(30, function()
  return #PROSE:gsub("fox", "wolf") + #PROSE:gsub("%s+", "_") + #PROSE:gsub("[<>&]", "?")
end)

rows.gmatch_long_string = repeated(40, function()
  local length = 0
  for word in PROSE:gmatch("%a+") do length = length + #word end
  for field in PROSE:gmatch("[^,]+") do length = length + #field end
  return length
end)

rows.find_absent = repeated(20000, function()
  return (PROSE:find("\r\n\r\n", 1, true) or 0) + (PROSE:find("XY", 1, true) or 0) + PROSE:find("dog")
end)

rows.match_short_sets = repeated(300000, function()
  local number, name = ("-12"):match("^[+-]?%d+"), ("width"):match("[a-z][a-z][a-z]")
  return #number + #name + #("hello world"):match("^hello world$")
end)

rows.gmatch_each_byte = repeated(10, function()
  local count = select(2, PROSE:gsub("%s*", ""))
  for _ in PROSE:gmatch(".") do count = count + 1 end
  for _ in PROSE:gmatch("[%z\1-\127\194-\244][\128-\191]*") do count = count + 1 end
  return count
end)

rows.format_long_string = repeated(500, function()
  return #("%q"):format(PROSE) + #("%.20s"):format(PROSE)
end)

function rows.read_blocks()
  local zeros = assert(io.open("/dev/zero"))
  return repeated(100000, function() return #zeros:read(8192) end)()
end

rows.caller_line = repeated(2000000, function() return (host.caller_line()) end)

function rows.select_many()
  local function total(...)
    local sum = 0
    for i = 1, select("#", ...) do sum = sum + select(i, ...) end
    return sum
  end
  local values = {}
  for i = 1, 200 do values[i] = i end
  return repeated(2000, function() return total(unpack(values)) end)()
end

if utf8 then
  local text = utf8.char(104, 233, 108, 108, 111, 32, 8364, 128512):rep(1000)
  rows.utf8_codes = repeated(300, function()
    local sum = 0
    for _, code in utf8.codes(text) do sum = sum + code end
    return sum
  end)
  rows.utf8_offset = repeated(20000, function(i) return utf8.offset(text, i % 8000 + 1) end)
end

return rows
