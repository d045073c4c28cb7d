-- What debug.getinfo says of functions and of running frames.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local run = check.run

local sample = run [[
local up = 1
return function(a, b, ...)
  local sum = up

  return sum
end]]
local info = debug.getinfo(sample)
expect(info.what, info.source, info.short_src, info.linedefined, info.lastlinedefined)(
  "Lua", "=src", "src", 2, 6)
expect(info.nups, info.currentline, info.func, info.name, info.namewhat, info.activelines)(
  1, -1, sample, nil, "", nil)
expect(debug.getinfo(run "return function()\nlocal x = 1\n\nreturn x\nend", "L"))(
  { activelines = { [2] = true, [4] = true, [5] = true } })
expect(debug.getinfo(print, "S"))(
  { what = "C", source = "=[C]", short_src = "[C]", linedefined = -1, lastlinedefined = -1 })
expect(run "local info = debug.getinfo(1) return info.what, info.currentline")("main", 1)
expect(debug.getinfo(100), debug.getinfo(0, "n").name)(nil, "getinfo")
fails("invalid option", debug.getinfo, 1, "X")

local function own_name()
  local info = debug.getinfo(1, "n")
  return info.namewhat .. " " .. tostring(info.name)
end
global_alias = own_name
local holder = { member = own_name }
expect(own_name(), global_alias(), holder.member(), holder:member(),
  (function() return (own_name()) end)(), select(2, pcall(own_name)))(
  "local own_name", "global global_alias", "field member", "method member", "upvalue own_name", " nil")
expect(setmetatable({}, { __index = own_name }).x)(
  by_version { [501] = " nil", [502] = "metamethod __index", [504] = "metamethod index" })

local function callee() return debug.getinfo(1), debug.getinfo(2) end
local own, below = (function() return callee() end)()
expect(own.name, own.istailcall, below.what)(
  nil, by_version { [502] = true }, by_version { [501] = "tail", [502] = "main" })

local thread = coroutine.create(run "return function()\ncoroutine.yield()\nend")
expect(debug.getinfo(thread, 0))(nil)
coroutine.resume(thread)
expect(debug.getinfo(thread, 0, "f").func, debug.getinfo(thread, 1, "l").currentline)(coroutine.yield, 2)

local load_text = loadstring or load
expect(debug.getinfo(load_text("", "@" .. ("d/"):rep(50) .. "file")).short_src:match("^%.%.%..*d/file$") ~= nil)(
  true)
expect(debug.getinfo(load_text("x = 1\nx = 2")).short_src)('[string "x = 1..."]')

if check.version >= 502 then
  expect(debug.getinfo(sample, "u"), debug.getinfo(print, "u"))(
    { nups = 1, nparams = 2, isvararg = true }, { nups = 0, nparams = 0, isvararg = true })
end
