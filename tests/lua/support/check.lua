-- Assertions for the tests, in the Lua that every version reads.
local check = {}

local subtype = math.type or type
local load_text = loadstring or load

--- From 501 to 505.
check.version = tonumber((_VERSION:gsub("^Lua (%d)%.", "%10")))
check.has_generations = check.version == 502 or check.version >= 504
--- "glibc", "musl" or "windows".
check.system = package.config:sub(1, 1) == "\\" and "windows" or os.getenv("PERIGEE_TEST_SYSTEM") or "glibc"
check.is_windows = check.system == "windows"
--- Whether every allocation collects, and checks the heap.
check.is_stressed = os.getenv("PERIGEE_TEST_STRESS") ~= nil
--- A pattern for an address in `tostring`.
check.address = check.is_windows and ("%x"):rep(16) or "0x%x+"
check.unpack = table.unpack or unpack

local function pack(...) return { n = select("#", ...), ... } end

-- Tables are compared by content, numbers by subtype too, and NaN equals NaN.
local function same(actual, expected)
  if type(actual) ~= type(expected) then return false end
  if type(actual) == "number" then
    local both_nan = actual ~= actual and expected ~= expected
    return both_nan or (actual == expected and subtype(actual) == subtype(expected))
  end
  if rawequal(actual, expected) or type(actual) ~= "table" then return rawequal(actual, expected) end
  for key, value in next, actual do
    if not same(value, rawget(expected, key)) then return false end
  end
  for key in next, expected do
    if rawget(actual, key) == nil then return false end
  end
  return true
end

local function show(value, depth)
  if type(value) == "string" then return string.format("%q", value) end
  if type(value) ~= "table" or depth > 2 then return tostring(value) end
  local parts = {}
  for key, item in next, value do parts[#parts + 1] = show(key, 3) .. "=" .. show(item, depth + 1) end
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function show_all(values)
  local parts = {}
  for index = 1, values.n do parts[index] = show(values[index], 0) end
  return "(" .. table.concat(parts, ", ") .. ")"
end

--- `expect(actual...)(expected...)`: both lists have the same length and the same values.
function check.expect(...)
  local actual = pack(...)
  return function(...)
    local expected = pack(...)
    if not same(actual, expected) then
      error("expected " .. show_all(expected) .. ", got " .. show_all(actual), 2)
    end
  end
end

--- Calling `action` raises an error whose message contains `text`.
function check.fails(text, action, ...)
  local ok, message = pcall(action, ...)
  if ok or type(message) ~= "string" or not message:find(text, 1, true) then
    error("expected an error with " .. show(text, 0) .. ", got " .. show_all(pack(ok, message)), 2)
  end
end

--- Compiles `source` as the chunk `src`.
function check.compile(source) return load_text(source, "=src") end

--- Runs `source`, and gives its results.
function check.run(source, ...) return assert(check.compile(source))(...) end

--- The message with which `source` fails to compile or to run.
function check.error_of(source)
  local chunk, message = check.compile(source)
  return chunk and select(2, pcall(chunk)) or message
end

--- The value for this version, from `{ [501] = old, [503] = new }`: each holds until the next.
function check.by_version(values)
  for version = check.version, 501, -1 do
    if values[version] ~= nil then return values[version] end
  end
  return nil
end

--- A function that records its argument, and one that gives the record and starts a new one.
function check.recorder()
  local events = {}
  local function record(event) events[#events + 1] = tostring(event) end
  local function recorded()
    local text = table.concat(events, " ")
    events = {}
    return text
  end
  return record, recorded
end

--- The first value of each step of an iteration.
function check.collect(...)
  local values = {}
  for value in ... do values[#values + 1] = value end
  return values
end

--- The number of entries in a table.
function check.count(entries)
  local count = 0
  for _ in pairs(entries) do count = count + 1 end
  return count
end

--- An object that calls `finalizer` when it is collected.
function check.finalized(finalizer)
  if not newproxy then return setmetatable({}, { __gc = finalizer }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalizer
  return proxy
end

--- Sets the collector's "pause" or "stepmul", and gives the previous value.
function check.set_collector(parameter, value)
  if check.version >= 505 then return collectgarbage("param", parameter, value) end
  return collectgarbage("set" .. parameter, value)
end

--- Asks the collector for a step of `kilobytes`. 5.5 counts in bytes.
function check.step(kilobytes) return collectgarbage("step", check.version >= 505 and kilobytes * 1024 or kilobytes) end

--- Runs `action` in each mode that the collector has, and leaves it in the incremental one.
function check.in_each_collector_mode(action)
  if check.has_generations then
    collectgarbage("generational")
    action()
    collectgarbage("incremental")
  end
  action()
end

--- Writes a file, and gives its name.
function check.write_file(name, text)
  local file = assert(io.open(name, "wb"))
  assert(file:write(text))
  assert(file:close())
  return name
end

return check
