-- Call, return, line and count hooks.
local check = require "check"
local expect, by_version, compile = check.expect, check.by_version, check.compile

local record, recorded = check.recorder()

local function lines_of(source)
  local chunk = assert(compile(source))
  debug.sethook(function(_, line)
    if debug.getinfo(2, "S").source == "=src" then record(line) end
  end, "l")
  chunk()
  debug.sethook()
  return recorded()
end
expect(lines_of "local a = 1\nif a == 2 then\na = 3\nelse\na = 4\nend")("1 2 5 6")
expect(lines_of "for i = 1, 2 do\nlocal x = i\nend")("1 2 1 2 1 3")
expect(lines_of "local n = 0\nwhile n < 2 do\nn = n + 1\nend")("1 2 3 2 3 2 4")
-- Only 5.1 and 5.2 fold an operation whose result is a float zero.
expect(lines_of "local a = 1\na = (0.5 -\n0.5) +\n2" == "1 4")(check.version <= 502)
expect(lines_of "for _ in pairs{1, 2} do\nlocal x = 1\nend")("1 2 1 2 1 3")
expect(lines_of "local function f()\nreturn 1\nend\nf()\nf()")("3 4 2 5 2")
expect(lines_of "for i = 1, 3 do local x = i end")("1 1 1" .. by_version { [501] = " 1", [504] = "" })

expect(lines_of "return type(\n1\n)")(by_version { [501] = "1 3 1 3", [504] = "1 3 1" })
expect(lines_of "local n = 0\nrepeat local c = n; n = n + 1; local f = function() return c end\nuntil n >\n1\nreturn")(
  "1 2 4 2 4 5")

-- Constants past the 256th are loaded by steps of their own.
local numbers = {}
for index = 1, 300 do numbers[index] = index + 0.5 end
expect(lines_of("local t = {" .. table.concat(numbers, ",") .. "} t[\n0.25\n] =\n0.75\nt.x = 0.125\n+\nt[1]"))(
  by_version { [501] = "1 3 4 5 7", [502] = "1 3 4 5 7 6 7" })

local function instructions_of(source)
  local chunk, count = assert(compile(source)), 0
  debug.sethook(function()
    if debug.getinfo(2, "S").source == "=src" then count = count + 1 end
  end, "", 1)
  chunk()
  debug.sethook()
  return count
end
expect(instructions_of "local t = {}", instructions_of "for _ in next, {1, 2} do end")(2, 11)

-- Library functions are seen too, however the interpreter runs them.
local names = { [math.floor] = "floor", [select] = "select", [type] = "type", [pcall] = "pcall" }
local function leaf() return 1 end
local function tail() return leaf() end
names[leaf], names[tail] = "leaf", "tail"
local function calls_in(action)
  debug.sethook(function(event)
    local name = names[debug.getinfo(2, "f").func or false]
    if name then record(event .. ":" .. name) end
  end, "cr")
  action()
  debug.sethook()
  return recorded()
end
expect(calls_in(function() local _ = math.floor(1.5), select("#"), type(1) end))(
  "call:floor return:floor call:select return:select call:type return:type")
expect(calls_in(function() pcall(leaf) end))("call:pcall call:leaf return:leaf return:pcall")
expect(calls_in(function() tail() end))(
  by_version { [501] = "call:tail call:leaf return:leaf tail return:leaf", [502] = "call:tail tail call:leaf return:leaf" })

local ticks = 0
local function tick() ticks = ticks + 1 end
debug.sethook(tick, "", 100)
expect(debug.gethook())(tick, "", 100)
ticks = 0
for _ = 1, 10000 do end
debug.sethook()
assert(ticks >= 100 and ticks <= 110)
expect((debug.gethook()))(nil)

-- A hook can stop an endless loop, and belongs to one thread.
local thread = coroutine.create(function() while true do end end)
debug.sethook(thread, function() error("stopped", 0) end, "crl", 1000)
expect(select(2, debug.gethook(thread)))("crl", 1000)
debug.sethook(thread, function() error("stopped", 0) end, "", 1000)
expect((debug.gethook()), coroutine.resume(thread))(nil, false, "stopped")

if check.version >= 504 then
  local function transfer(a, b) return b, a, "third" end
  debug.sethook(function()
    local info = debug.getinfo(2, "fr")
    if info.func == transfer then record(info.ntransfer .. select(2, debug.getlocal(2, info.ftransfer))) end
  end, "cr")
  transfer("a", "b")
  debug.sethook()
  expect(recorded())("2a 3b")
end
