-- execute.lua FILE: runs the programs that generate.lua wrote, and prints all that they can observe.
local file = ...
local unpack, load_text = table.unpack or unpack, loadstring or load
local MOST_LINES, MOST_INSTRUCTIONS = 3000, 5000

local VERSION = tonumber(_VERSION:sub(-3))
local HAS_GENERATIONS, REUSES_CLOSURES = VERSION == 5.2 or VERSION >= 5.4, VERSION == 5.2 or VERSION == 5.3

local seed, lines
--- While a program is run to count its instructions: how many so far, and a digest of their lines.
local instructions, lines_passed
--- Objects are shown by the order in which they were first seen.
local identities, identity_count

local function text(value)
  local kind = type(value)
  if kind == "number" then
    -- The sign of a NaN depends on the order in which a C compiler puts the operands.
    return value ~= value and "nan" or ("%.17g"):format(value) .. "/" .. tostring(value)
  elseif kind == "string" then
    return value
  end
  return (kind == "nil" or kind == "boolean") and tostring(value) or kind
end

local function without_addresses(value)
  return (value:gsub("0x%x%x%x%x%x%x%x%x%x%x%x%x%f[%X]", "ADDRESS"))
end

local function show(value, is_inner)
  local kind = type(value)
  if kind == "string" then
    return (("%q"):format((without_addresses(value):gsub("%-nan", "nan"))):gsub("\n", "n"))
  elseif kind == "table" and not is_inner then
    local parts = {}
    for key, item in next, value do
      -- Whether there is one closure or several depends on when the collector runs.
      if type(key) ~= "function" or not REUSES_CLOSURES then
        parts[#parts + 1] = show(key, true) .. "=" .. show(item, true)
      end
    end
    table.sort(parts)
    if not identities[value] then identity_count, identities[value] = identity_count + 1, identity_count end
    return identities[value] .. "{" .. table.concat(parts, ",") .. "}"
  end
  return text(value)
end

local function log(...)
  if instructions or #lines >= MOST_LINES then return end
  local parts = { ... }
  for index = 1, select("#", ...) do parts[index] = show(parts[index]) end
  lines[#lines + 1] = seed .. ": " .. table.concat(parts, " ") .. "\n"
end

local helpers = { log = log, text = text, unpack = unpack }

function helpers.identity(...) return ... end
function helpers.nothing() end
function helpers.try(...) log("try", pcall(...)) end
function helpers.compile(source) return type((load_text(source, "=text"))), select(2, load_text(source, "=text")) end
function helpers.repack(format, ...) return string.unpack(format, string.pack(format, ...)) end

function helpers.clip(value)
  return type(value) == "string" and without_addresses(value):sub(1, 60) or value
end

function helpers.range(count)
  local list = {}
  for index = 1, count do list[index] = index * 7 % 11 end
  return list
end

function helpers.steps(count)
  local step = 0
  return function()
    step = step + 1
    if step <= count then return step, "step" end
  end
end

function helpers.gather(...)
  for first, second in ... do log(first, second) end
end

function helpers.after(list, action)
  log(pcall(action, list))
  return list
end

function helpers.seeded(number, ...)
  math.randomseed(number)
  return math.random(...), math.random()
end

function helpers.proxy(list)
  return setmetatable({}, {
    __len = function() return 4 end,
    __index = function(_, key) log("get", key) return list[key] end,
    __newindex = function(_, key, value) log("set", key, value) list[key] = value end,
  })
end

--- How often a message handler that fails is called again is not defined.
function helpers.thrice(handler)
  local calls = 0
  return function(message)
    calls = calls + 1
    if calls > 3 then return message end
    return (handler(message))
  end
end

--- Code that has run before finds its hints and templates in place.
function helpers.again(...)
  for _ = 1, 3 do log("again", pcall(...)) end
end

local function mix(digest, number) return (digest * 31 + number) % 1000003 end

local function count_instruction()
  if not instructions or instructions == MOST_INSTRUCTIONS then return debug.sethook() end
  local info = debug.getinfo(2, "Sl")
  if info.source == "=program" then
    instructions, lines_passed = instructions + 1, mix(lines_passed, info.currentline)
  end
end

--- 5.1 keeps hooks by the address of their thread, so a new one would inherit that of a freed one.
local counted = {}

local driven = setmetatable({}, { __mode = "k" })

function helpers.is_driven() return driven[coroutine.running() or false] end

--- Yields, if `drive` is there to resume.
function helpers.pause(...)
  if helpers.is_driven() then log("resumed", coroutine.yield(...)) end
end

function helpers.drive(body, ...)
  local thread = coroutine.create(body)
  driven[thread] = true
  -- From 5.4 on the count after a yield from a tail call is a known difference.
  if instructions and VERSION < 5.4 then
    counted[#counted + 1] = thread
    debug.sethook(thread, count_instruction, "", 1)
  end
  log("drive", coroutine.resume(thread, ...))
  for step = 1, 30 do
    if coroutine.status(thread) == "dead" then break end
    log("drive", coroutine.resume(thread, step))
  end
  log(debug.traceback(thread))
  if coroutine.close then log("close", coroutine.close(thread)) end
end

function helpers.traced(body, ...)
  local arguments, count = { ... }, select("#", ...)
  log("traced", xpcall(function() return body(unpack(arguments, 1, count)) end, debug.traceback))
end

function helpers.hooked(mask, ...)
  local events, outer = {}, { debug.gethook() }
  debug.sethook(function(event, line)
    local info = debug.getinfo(2, "Sn")
    if info.source == "=program" and #events < 300 then
      events[#events + 1] = line or event .. ":" .. info.linedefined .. ":" .. tostring(info.name)
    end
  end, mask)
  helpers.try(...)
  debug.sethook(unpack(outer, 1, 3))
  log(table.concat(events, " "))
end

function helpers.locals()
  for index = 1, math.huge do
    local name, value = debug.getlocal(2, index)
    if not name then break end
    if not name:find("^%(") then log(name, text(value)) end
  end
end

function helpers.where(level)
  local info = debug.getinfo(level, "Slnu") or {}
  log(info.currentline, info.linedefined, info.lastlinedefined, info.name, info.namewhat, info.what, info.nups)
end

local metamethods = {}
for event, result in pairs {
  __add = 1, __sub = 2.5, __mul = 3, __div = 4, __mod = 5, __pow = 6, __unm = 7, __idiv = 8, __band = 9, __bor = 10,
  __bxor = 11, __shl = 12, __shr = 13, __bnot = 14, __concat = "joined", __len = 2, __eq = 1, __lt = false, __le = 0,
  __call = "called", __newindex = true, __close = true, __index = "found",
} do
  metamethods[event] = function(...)
    local _, key = ...
    log(event, ...)
    -- After a yield in `__le`, the reference 5.2 may give the opposite answer.
    if event ~= "__le" or VERSION ~= 5.2 then helpers.pause(event) end
    if event == "__index" and key == "method" then return helpers.identity end
    return result, "more"
  end
end

--- A table with every metamethod, except `missing`.
function helpers.object(name, missing)
  local metatable = { __tostring = function() return "object" end }
  for event, method in pairs(metamethods) do metatable[event] = event ~= missing and method or nil end
  return setmetatable({ id = name }, metatable)
end

function helpers.toggle(object, event)
  local metatable = type(object) == "table" and getmetatable(object)
  if type(metatable) == "table" then metatable[event] = not metatable[event] and metamethods[event] or nil end
end

local function run(source)
  local kept = {}
  local globals = { shared = { x = 1, 10, 20 }, point = { x = 2, y = 0.5 }, class = { z = 9, method = helpers.identity } }
  globals.class.__index = globals.class
  function globals.keep(closure) kept[math.min(#kept + 1, 12)] = closure end
  for _, from in ipairs { _G, helpers } do
    for name, value in pairs(from) do globals[name] = value end
  end

  local program = assert(load_text(source, "=program", "t", globals))
  if seed % 5 == 0 then program = assert(load_text(string.dump(program), "=program", "b", globals)) end
  if setfenv then setfenv(program, globals) end
  if HAS_GENERATIONS then collectgarbage(seed % 3 == 0 and "generational" or "incremental") end
  if instructions then debug.sethook(count_instruction, "", 1) end
  helpers.try(program)
  for index = 1, #kept do helpers.try(kept[index]) end
  debug.sethook()
end

--- Hooks turn the fast paths off, so counting takes a run of its own.
local function count(source)
  instructions, lines_passed = 0, 0
  run(source)
  lines[#lines + 1] = ("%d: %d instructions, on lines %d\n"):format(seed, instructions, lines_passed)
  instructions = nil
end

local function describe_dump(source)
  local dump, digest = string.dump(assert(load_text(source, "=program"))), 0
  for index = 1, #dump do digest = mix(digest, dump:byte(index)) end
  local is_stable = string.dump(assert(load_text(dump))) == dump
  lines[#lines + 1] = ("%d: dump %d of %d bytes, %s\n"):format(seed, digest, #dump, tostring(is_stable))
end

local source = {}
local function run_pending()
  if not seed then return end
  lines, identities, identity_count = {}, setmetatable({}, { __mode = "k" }), 0
  local program = table.concat(source, "\n")
  run(program)
  count(program)
  describe_dump(program)
  -- Which call is the one too many is not defined.
  local output = table.concat(lines)
  io.write(output:find("C stack overflow", 1, true) and seed .. ": overflows\n" or output)
  io.flush()
end
for line in io.lines(file) do
  local next_seed = line:match("^%-%- seed (%d+)$")
  if next_seed then
    run_pending()
    seed, source = tonumber(next_seed), {}
  end
  source[#source + 1] = line
end
run_pending()
