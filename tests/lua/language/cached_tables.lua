-- Nothing that the runtime remembers changes the order of a table's keys, or its border.
local check = require "check"

local function layout(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  return table.concat(keys, " ") .. " #" .. #t
end

--- The layouts of `t` as it gains keys of other kinds, and loses one.
local function future(t)
  local layouts = { layout(t) }
  for _, key in ipairs { 2, "later", 1, 4, 0.5, "last" } do
    t[key] = true
    layouts[#layouts + 1] = layout(t)
  end
  t.later = nil
  t[3] = true
  return table.concat(layouts, "\n") .. layout(t)
end

--- The table that the calling function is still constructing.
local function unfinished()
  for index = 1, 20 do
    local _, value = debug.getlocal(3, index)
    if type(value) == "table" then return value end
  end
end

-- In each, `$` makes the names differ, so that they collide in many ways.
local CONSTRUCTORS = {
  "return {a$ = 1, b$ = 2, c$ = 3, d$ = 4}",
  "return {a$ = 1, b$ = none, c$ = 3, d$ = 4}",
  "return {a$ = none, b$ = none, c$ = 3}",
  "return {a$ = 1, b$ = 2, c$ = 3, d$ = none}",
  "return {a$ = 1, b$ = nil, c$ = 3, d$ = 4, e$ = none, f$ = 6, g$ = 7}",
  "return {a$ = 1, b$ = 2, a$ = none, c$ = 3}",
  "return {a$ = 1, [7] = 2, b$ = 3, [call('k$')] = 4, c$ = 5}",
  "return {1, a$ = 1, nil, b$ = 2, c$ = 3, call(4, 5)}",
  "return {a$ = {}, b$ = collect(), c$ = function() end, d$ = none or 4}",
  "local t = {a$ = 1, b$ = 2, c$ = 3} if none then t.d$ = 4 end return t",
  "local t = {a$ = 1, b$ = 2, c$ = 3} for _ = 1, 0 do t.d$ = 4 end return t",
  "local t = {a$ = 1, b$ = 2, c$ = 3, call(1, 2)} t.d$ = 4 return t",
  "local t = {a$ = 1, b$ = 2, c$ = 3} look(t) t.d$ = 4 return t",
  "local t = {a$ = 1, b$ = 2, c$ = 3} t.d$ = (function() return look(t) end)() return t",
  "local t = {a$ = 1, b$ = 2, c$ = 3} t.d$ = fail() return t",
  "return {a$ = 1, b$ = 2, c$ = peek(), d$ = 4}",
  "return {a$ = 1, b$ = 2, c$ = peek() and fail(), d$ = 4}",
}

local seen
local function call(...) return ... end
local function look(t) seen = seen .. layout(t) return true end
local function peek() return look(unfinished()) end
local function collect() return collectgarbage("step") or true end
local function fail() error("midway", 0) end

for _, source in ipairs(CONSTRUCTORS) do
  for suffix = 1, 12 do
    local build = assert(check.compile("local call, look, peek, collect, fail, none = ... " .. source:gsub("%$", suffix)))
    local first
    for run = 1, 4 do
      seen = ""
      if run == 4 then debug.sethook(call, "l", 1) end
      local ok, result = pcall(build, call, look, peek, collect, fail)
      debug.sethook()
      local outcome = seen .. (ok and future(result) or result)
      first = first or outcome
      assert(outcome == first, source)
    end
  end
end

-- Before 5.4 the border depends only on what the table holds, however often it was asked for.
if _VERSION >= "Lua 5.4" then return end

local state = 1
local function up_to(count)
  state = state * 48271 % 2147483647
  return state % count + 1
end

local CHANGES = {
  function(t, key) t[key] = nil end,
  function(t, key) t[key] = true end,
  function(t, key) rawset(t, key, nil) end,
  function(t, key) rawset(t, key, true) end,
  function(t, key) table.insert(t, key % 2 == 0 or nil) end,
  function(t, key) table.insert(t, math.min(key, #t + 1), key % 2 == 0 or nil) end,
  function(t) table.remove(t) end,
  function(t, key) table.remove(t, math.min(key, #t)) end,
  table.move and function(t, key) table.move(t, key, key + 2, key * 7 % 50 + 1) end,
}

--- The border that halving finds in an array part of 64 slots whose last is vacant.
local function by_halving(t)
  local present, absent = 0, 64
  while absent - present > 1 do
    local middle = math.floor((present + absent) / 2)
    if t[middle] then present = middle else absent = middle end
  end
  return present
end

for _ = 1, 300 do
  local t = {}
  for key = 1, 32 + up_to(20) do t[#t + 1] = key end
  for _ = 1, 4 do
    CHANGES[up_to(#CHANGES)](t, up_to(56))
    assert(#t == by_halving(t))
  end
end
