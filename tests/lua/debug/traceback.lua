-- The text of tracebacks. Each is of a coroutine, so that this file's own frames stay out.
local check = require "check"
local expect, by_version, compile = check.expect, check.by_version, check.compile

local function traceback_of(source, ...)
  local thread = coroutine.create(assert(compile(source)))
  coroutine.resume(thread)
  return (debug.traceback(thread, ...):gsub("\n\t", " | "))
end

expect(traceback_of([[
local object = {}
function object:method() coroutine.yield() end
function global_function() object:method() end
local function last() global_function() end
local function first() return last() end
first()]], "message"))("message\nstack traceback: | " .. by_version {
  [501] = "[C]: in function 'yield' | src:2: in function 'method' | src:3: in function 'global_function' | "
    .. "src:4: in function <src:4> | (tail call): ? | src:6: in main chunk",
  [502] = "[C]: in function 'yield' | src:2: in function 'method' | src:3: in function 'global_function' | "
    .. "src:4: in function <src:4> | (...tail calls...) | src:6: in main chunk",
  [503] = "[C]: in function 'coroutine.yield' | src:2: in method 'method' | src:3: in function 'global_function' | "
    .. "src:4: in function <src:4> | (...tail calls...) | src:6: in main chunk",
  [505] = "[C]: in field 'yield' | src:2: in method 'method' | src:3: in global 'global_function' | "
    .. "src:4: in function <src:4> | (...tail calls...) | src:6: in main chunk" })

expect(traceback_of("error('failed')", "", 1))("\nstack traceback: | src:1: in main chunk")
expect(traceback_of(""))("stack traceback:")

-- A long one keeps both ends.
local function shape(depth)
  local text = traceback_of(("local function f(n) if n > 1 then f(n - 1) else coroutine.yield() end end f(%d)"):format(depth - 2))
  local before, after = text:match("^(.-) | %.%.%.(.*)$")
  local function levels(part) return select(2, part:gsub("|", "")) end
  return { levels(before or text), after and levels(after) }
end
expect(shape(22))({ 22 })
expect(shape(100))(by_version { [501] = { 12, 10 }, [502] = { 11, 11 }, [503] = { 10, 11 } })

expect(debug.traceback(check) == check, debug.traceback(12, 100))(true, "12\nstack traceback:")
