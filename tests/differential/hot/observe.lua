-- Runs one program of generator.lua, and gives all that it can observe as a list of lines.
local unpack, load_text = table.unpack or unpack, loadstring or load
local subtype = math.type or type
local MOST_LINES, MOST_EVENTS, FUEL = 60, 40, 20000

local lines, digest, fuel, driven

local function mix(number) digest = (digest * 31 + number) % 1000000007 end

local function show(value, is_inner)
  local kind = type(value)
  if kind == "number" then
    return value ~= value and "nan" or ("%.17g"):format(value) .. "/" .. tostring(value)
  elseif kind == "table" and not is_inner then
    local parts = {}
    for key, item in next, value do parts[#parts + 1] = show(key, true) .. "=" .. show(item, true) end
    table.sort(parts)
    return "{" .. table.concat(parts, ",") .. "}"
  end
  return kind == "string" and value:gsub("\n", " ") or (kind == "nil" or kind == "boolean") and tostring(value) or kind
end

local function log(...)
  if #lines >= MOST_LINES then return end
  -- What this runs depends on the order of keys.
  local hook, mask, period = debug.gethook()
  debug.sethook()
  local parts = { digest, ... }
  for index = 1, select("#", ...) + 1 do parts[index] = show(parts[index]) end
  lines[#lines + 1] = table.concat(parts, " ")
  if hook then debug.sethook(hook, mask, period) end
end

local helpers = { log = log, unpack = unpack }

--- Takes a value into the digest. It is short and calls little, so that loops stay in compiled code.
local function see(value, next_value)
  local kind = type(value)
  if kind == "number" then
    local scaled = value * 1024.5 % 65521
    mix(scaled >= 0 and scaled < 65521 and math.floor(scaled) + #subtype(value) or 1)
  else
    mix(kind == "string" and #value + (value:byte(-1) or 0) or value and #kind or 2)
  end
  if next_value ~= nil then see(next_value) end
end
helpers.see = see

function helpers.identity(...) return ... end
function helpers.nothing() end
function helpers.try(...) log("try", pcall(...)) end
function helpers.deep(levels) return levels > 0 and 1 + helpers.deep(levels - 1) or 0 end
helpers.closer = setmetatable({}, { __close = function(_, failure) see(failure) end })

--- Says whether loops over lists, which may grow as they run, have had their share.
function helpers.spend()
  fuel = fuel - 1
  return fuel < 0
end

function helpers.pause(value)
  if driven and coroutine.running() == driven then coroutine.yield(value) end
end

function helpers.drive(body)
  driven = coroutine.create(body)
  local hook, mask, period = debug.gethook()
  -- From 5.4 on the count after a yield from a tail call is a known difference.
  if hook and _VERSION < "Lua 5.4" then debug.sethook(driven, hook, mask, period) end
  local is_alive, value
  repeat
    is_alive, value = coroutine.resume(driven)
    see(value)
  until coroutine.status(driven) == "dead"
  log("drive", is_alive, value)
  debug.sethook(driven)
end

--- How many temporaries there are is not defined, and a hook's own instructions count.
local ends_locals = { ["nil"] = true, ["(temporary)"] = true, ["(*temporary)"] = true }

--- Visits the named locals of the function at `level` above the caller, if that is the program's.
local function each_local(level, visit)
  local info = debug.getinfo(level + 2, "S")
  for index = 1, info and info.source == "=program" and math.huge or 0 do
    local name, value = debug.getlocal(level + 2, index)
    if ends_locals[tostring(name)] then break end
    local replacement = not name:find("^[(_]") and visit(name, value)
    if replacement then debug.setlocal(level + 2, index, replacement) end
  end
end

function helpers.locals(level)
  each_local(level, function(name, value)
    see(value)
    if #lines < MOST_LINES / 2 then log(name, type(value) == "table" and "table" or value) end
  end)
end

function helpers.bump_local(level)
  each_local(level, function(name, value) return name:find("^[in]%d") and type(value) == "number" and value + 0.5 end)
end

function helpers.bump_upvalue(target)
  for index = 1, type(target) == "function" and debug.getinfo(target, "S").what == "Lua" and math.huge or 0 do
    local name, value = debug.getupvalue(target, index)
    if not name then break end
    if type(value) == "number" and name ~= "turn" then debug.setupvalue(target, index, value + 1) end
  end
end

function helpers.where()
  for level = 2, 5 do
    local info = debug.getinfo(level, "Sln") or {}
    if info.source == "=program" then see(info.currentline, info.name) end
    see(info.what)
  end
end

--- Sets a hook for the next few events.
function helpers.watch(mask)
  if debug.gethook() then return end
  local left = MOST_EVENTS
  debug.sethook(function(event, line)
    if debug.getinfo(2, "S").source == "=program" then see(event, line) end
    left = left - 1
    if left == 0 then debug.sethook() end
  end, mask)
end

local function on_count()
  local info = debug.getinfo(2, "Sl")
  see(info.currentline)
  if info.source == "=program" then each_local(1, function(_, value) see(value) end) end
end

local function copy(from, to)
  for name, value in pairs(from) do to[name] = value end
  return to
end

--- With a `period`, the program runs under a count hook.
return function(source, period)
  lines, digest, fuel, driven = {}, 0, FUEL, nil
  local globals = copy(helpers, copy(_G, {}))
  globals._G, globals.math = globals, copy(math, {})
  local program = assert(load_text(source, "=program", "t", globals))
  if setfenv then setfenv(program, globals) end
  if period then debug.sethook(on_count, "", period) end
  local has_ended, message = pcall(program)
  debug.sethook()
  lines[#lines + 1] = digest .. " " .. show(has_ended or message)
  -- Which call is the one too many is not defined.
  return table.concat(lines):find("stack overflow", 1, true) and { "overflows" } or lines
end
