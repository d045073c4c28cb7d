-- Runaway recursion and oversized source end in errors, after which the state works.
-- no-stress: fills the stack
local check = require "check"
local expect, fails, run = check.expect, check.fails, check.run
local compile = check.compile

local function runaway() return 1 + runaway() end
for _ = 1, 2 do fails("stack overflow", runaway) end
expect(xpcall(runaway, function(message) return message:match("stack overflow") end))(false, "stack overflow")
expect((xpcall(runaway, runaway)))(false)
fails("stack overflow", coroutine.wrap(runaway))

local function through_gsub() return (("a"):gsub(".", through_gsub)) end
local function through_coroutines() return (coroutine.wrap(through_coroutines)()) end
local through_index = setmetatable({}, { __index = function(self, key) return (self[key]) end })
fails("stack overflow", through_gsub)
fails("stack overflow", through_coroutines)
fails("stack overflow", function() return through_index.x end)

-- The call of an iterator is a level of nesting while it lasts, and no longer.
local function through_iterators() for _ in through_iterators do end end
fails("C stack overflow", through_iterators)
local function upto_1000(_, last) return last < 1000 and last + 1 or nil end
expect(#check.collect(upto_1000, nil, 0))(1000)
for _ = 1, 300 do fails("stopped", function() for _ in error, "stopped" do end end) end

if check.version >= 504 then
  local function load_in_handler() return run("return 'loaded'") end
  expect(xpcall(through_gsub, load_in_handler))(false, "loaded")
  local function nest_in_handler() return select(2, compile(("do "):rep(50))) end
  expect(xpcall(through_gsub, nest_in_handler))(false, "error in error handling")
end

local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
expect(depth(15000))(15000)

expect(run("return " .. ("("):rep(100) .. "1" .. (")"):rep(100)))(1)
for _, opening in ipairs { "x = (", "x = {", "do ", "x = function() " } do
  local prefix, nested = opening:match("^(x = )(%p)$")
  expect((compile(prefix and prefix .. nested:rep(1000) or opening:rep(1000))))(nil)
end
fails("local variables", run, ("local x "):rep(201))
expect((compile("f(" .. ("1, "):rep(300) .. "1)")))(nil)

local many_functions = ("f = function() end "):rep(140000) .. "return function() return 7 end"
if check.version >= 504 then
  fails("too many functions", run, many_functions)
else
  expect(run(many_functions)(), run(string.dump(compile(many_functions)))())(7, 7)
end
