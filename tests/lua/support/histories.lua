-- histories(seed) builds one table in a way that the seed decides, and describes the order of its keys
-- and its border along the way. It uses only keys whose order is the same in every run of the reference.
-- The collector must be stopped, since it decides when the key of a removed entry is forgotten.
local load_text, unpack = loadstring or load, table.unpack or unpack
local HAS_FIXED_STRING_HASH = _VERSION == "Lua 5.1"
-- From 5.4 on an earlier `#`, or any access to the array part, can decide the next answer.
local REMEMBERS_BORDER = _VERSION >= "Lua 5.4"
-- In 5.5 a search for a border beyond the array part takes random steps.
local HAS_RANDOM_BORDERS = _VERSION >= "Lua 5.5"
-- Where many keys come and go, Perigee gives a table more room than the reference does.
local MOST_NILS = 60

local state, nils_left

local function up_to(count)
  state = state * 48271 % 2147483647
  return state % count + 1
end

local function one_of(list) return list[up_to(#list)] end

-- Each gives the source of a key, for a table of about `size` entries.
local key_makers = {
  function(size) return tostring(up_to(size)) end,
  function(size) return tostring(up_to(3 * size)) end,
  function(size) return tostring(up_to(2 * size) - size) end,
  function(size) return tostring(100000 + up_to(size)) end,
  function(size) return tostring(1024 * up_to(size)) end,
  function() return ("%d%06d"):format(up_to(2000000000) - 1000000000, up_to(999999)) end,
  function(size) return ("%d.%d"):format(up_to(2 * size) - size, up_to(100) - 1) end,
  function() return ("%de%d"):format(up_to(200) - 100, up_to(630) - 325) end,
  function() return one_of { "true", "false", "0", "1/0", "-1/0", "2^53", "2^63", "-2^63", "2^31", "minus_zero" } end,
}
if HAS_FIXED_STRING_HASH then
  for _, maker in ipairs {
    function(size) return ("'key%d'"):format(up_to(2 * size)) end,
    function(size) return ("'%d'"):format(up_to(2 * size)) end,
    function() return ("'%s'"):format(one_of { "", "id", "name", "x", "y", "__index", "n" }) end,
    function() return ("'\\%d\\%d\\%d'"):format(up_to(256) - 1, up_to(256) - 1, up_to(256) - 1) end,
    function(size) return ("'%s%d%s'"):format(("a"):rep(up_to(70)), up_to(size), ("z"):rep(up_to(70))) end,
    function(size) return ("'%s%03d/index'"):format(("/path"):rep(30), up_to(size)) end,
  } do
    key_makers[#key_makers + 1] = maker
    key_makers[#key_makers + 1] = maker
  end
end

local function value()
  if nils_left == 0 or up_to(8) > 1 then return one_of { "1", "yes", "false", "{}", "pass(1)", "no or 1" } end
  nils_left = nils_left - 1
  return one_of { "nil", "no" }
end

local function constructor(key, size)
  local fields, listed = {}, one_of { 0, 0, 3, 10 }
  for index = 1, size do
    local shape = up_to(10) <= listed and "%s%s" or up_to(12) == 1 and "[pass(%s)] = %s" or "[%s] = %s"
    fields[index] = shape:format(shape == "%s%s" and "" or key(), value())
  end
  if up_to(5) == 1 then fields[#fields + 1] = ("pass(%s1)"):format(("1, "):rep(up_to(6) - 1)) end
  return "{" .. table.concat(fields, ", ") .. "}"
end

local function statement(key)
  local kind = up_to(40)
  if kind == 1 then return "note(t)" end
  if kind <= 6 then return ("rawset(t, %s, %s)"):format(key(), value()) end
  if kind <= 12 then return ("t[pass(%s)] = %s"):format(key(), value()) end
  if kind == 13 and nils_left > 0 then
    nils_left = nils_left - 1
    return ("setmetatable(t, ignoring)[%s] = 1 setmetatable(t, nil)"):format(key())
  end
  if kind <= 17 and not REMEMBERS_BORDER then
    return one_of { "t[#t + 1] = 1", "table.insert(t, 1)", "table.insert(t, 1)", "table.insert(t, math.max(#t, 1), 1)" }
  end
  return ("t[%s] = %s"):format(key(), value())
end

local function program()
  local size = one_of { 2, 3, 4, 6, 8, 12, 20, 40, 100, 300, 500 }
  local makers = { one_of(key_makers), one_of(key_makers), one_of(key_makers) }
  local kinds = up_to(3)
  local function key() return makers[up_to(kinds)](size) end
  local lines = {
    "local note, pass, ignoring, minus_zero, yes, no = ...",
    "local t = " .. constructor(key, up_to(3) == 1 and 0 or up_to(size)),
  }
  for _ = 2, up_to(size + 1) do lines[#lines + 1] = statement(key) end
  lines[#lines + 1] = "note(t) return #t, t"
  return table.concat(lines, ";\n")
end

local function pass(...) return ... end

--- `border`, if every run finds that one. `next` accepts an absent key only if it is in the array part,
--- or was removed.
local function if_repeatable(border, t, has_removals)
  assert((border == 0 or t[border] ~= nil) and t[border + 1] == nil, "no border")
  return (not HAS_RANDOM_BORDERS or not has_removals and pcall(next, t, border + 1)) and border or "?"
end

return function(seed)
  state, nils_left = seed * 7919 % 2147483646 + 1, 0
  for _ = 1, 5 do nils_left = up_to(2) == 1 and MOST_NILS or 0 end
  local has_removals = nils_left > 0
  local build, runs = assert(load_text(program())), {}
  -- The first run is cold, the second makes templates, and the third uses them.
  for run = 1, 3 do
    local words = {}
    local function note(t)
      for key in pairs(t) do
        words[#words + 1] = type(key) == "number" and ("%.17g"):format(key) or tostring(key):gsub("%W", string.byte)
      end
      words[#words + 1] = REMEMBERS_BORDER and ";" or "#" .. #t .. ";"
    end
    local border, t = build(note, pass, { __newindex = pass }, tonumber("-0.0"), true)
    runs[run] = table.concat(words, " ") .. " #" .. if_repeatable(border, t, has_removals)
  end
  return unpack(runs)
end
