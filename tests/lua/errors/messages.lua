-- What run-time and syntax errors say, and on which line.
local check = require "check"
local expect, by_version, error_of = check.expect, check.by_version, check.error_of

local function about(action, kind, name, value)
  if check.version <= 502 then return ("src:1: attempt to %s %s '%s' (a %s value)"):format(action, kind,
    name, value) end
  return ("src:1: attempt to %s a %s value (%s '%s')"):format(action, value, kind, name)
end

for source, message in pairs {
  ["local t = {} t[x and 'a' or 'b']()"] = about("call", "field", "?", "nil"),
  ["missing()"] = about("call", "global", "missing", "nil"),
  ["local x = 1; x()"] = about("call", "local", "x", "number"),
  ["local t = {}; t.f()"] = about("call", "field", "f", "nil"),
  ["local t = {}; t:m()"] = about("call", "method", "m", "nil"),
  ["local t = {a = {}}; t.a.b.c = 1"] = about("index", "field", "b", "nil"),
  ["local u; (function() return u.x end)()"] = about("index", "upvalue", "u", "nil"),
  ["local t = {}; return 1 + t"] = about("perform arithmetic on", "local", "t", "table"),
  ["return -missing"] = about("perform arithmetic on", "global", "missing", "nil"),
  ["local b = true; return 'a' .. b .. 'c'"] = about("concatenate", "local", "b", "boolean"),
  ["return #missing"] = about("get length of", "global", "missing", "nil"),
  ["return (missing or other).x"] = "src:1: attempt to index a nil value",
  ["return 1 < 'a'"] = "src:1: attempt to compare number with string",
  ["return nil > 1"] = "src:1: attempt to compare number with nil",
  ["return {} <= {}"] = "src:1: attempt to compare two table values",
  ["string.rep()"] = "src:1: bad argument #1 to 'rep' (string expected, got no value)",
  ["('x'):rep({})"] = "src:1: bad argument #1 to 'rep' (number expected, got table)",
  ["local alias = math.sin; alias(nil)"] = "src:1: bad argument #1 to 'alias' (number expected, got nil)",
  ["local t = {rep = string.rep}; t:rep(1)"] = "src:1: calling 'rep' on bad self (string expected, got table)",
  ["x = = 1"] = "src:1: unexpected symbol near '='",
  ["for i in 1, 2 end"] = "src:1: 'do' expected near 'end'",
  ["f(\n\n1 2"] = "src:3: ')' expected (to close '(' at line 1) near '2'",
  ["if x then\n"] = "src:2: 'end' expected (to close 'if' at line 1) near "
    .. by_version { [501] = "'<eof>'", [502] = "<eof>" },
} do
  expect(error_of(source))(message)
end

-- 5.2 takes the first name that it comes across among the globals, and `_G` is one of them.
local _, complaint = pcall(string.rep)
expect(check.version == 502 and complaint:gsub("'_G%.", "'") or complaint)(
  "bad argument #1 to '" .. by_version { [501] = "?", [502] = "string.rep" } .. "' (string expected, got no value)")

for source, line in pairs {
  ["local a = 1\nlocal b = {}\nreturn a + b"] = 3,
  ["local t = {\n1,\nmissing.x,\n3}"] = 3,
  ["\nfor i = 1, 'x' do\nend"] = 2,
  ["local function f()\nerror('m')\nend\nf()"] = 2,
  [("\n"):rep(400) .. ("x = 1 "):rep(300) .. "\nmissing()"] = 402,
} do
  expect(tonumber(error_of(source):match("^src:(%d+):")))(line)
end

-- 5.1 tells types apart by their third letters.
expect(error_of "return coroutine.create(function() end) < 'a'")(
  "src:1: attempt to compare " .. by_version { [501] = "two thread values", [502] = "thread with string" })

-- Before 5.4, an iterator that cannot be called has the name of what its register held before.
expect(error_of "local u return (function() local step = {1, 2, 3, u} for _ in step do end end)()")(
  check.version >= 504 and about("call", "for iterator", "for iterator", "table")
    or about("call", "upvalue", "u", "table"))

if check.version >= 503 then
  -- Only 5.3 takes the handler of a division by zero for the operator's metamethod.
  local function own_role() return debug.getinfo(1, "n").namewhat end
  expect(xpcall(check.compile "local zero = 0 return 1 // zero", own_role))(
    false, by_version { [503] = "metamethod", [504] = "" })
  expect(error_of "return io.stdout + 1")(
    "src:1: attempt to perform arithmetic on a FILE* value (field 'stdout')")
  expect(error_of "math.sin(io.stdout)")("src:1: bad argument #1 to 'sin' (number expected, got FILE*)")
end
if check.version >= 504 then
  expect(error_of "return 'a' + 1")("src:1: attempt to add a 'string' with a 'number'")
end
