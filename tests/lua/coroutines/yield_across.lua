-- Yields from inside protected calls, metamethods and iterators.
-- abi: 5.2 5.3 5.4 5.5
local check = require "check"
local expect, collect = check.expect, check.collect

local yield = coroutine.yield

-- Answers each yield with the value that it yielded, and gives the count and the results.
local function drive(body)
  local thread, yields = coroutine.create(body), 0
  local function step(ok, ...)
    assert(ok, ...)
    if coroutine.status(thread) == "dead" then return yields, ... end
    yields = yields + 1
    return step(coroutine.resume(thread, ...))
  end
  return step(coroutine.resume(thread))
end

expect(drive(function() return pcall(pcall, yield, 1, 2) end))(1, true, true, 1, 2)
expect(drive(function() return pcall(function() error(yield("after"), 0) end) end))(1, false, "after")
expect(drive(function()
  return xpcall(function() yield() error("raw", 0) end, function(message) return "handled " .. message end)
end))(1, false, "handled raw")
expect(drive(function()
  local inner = { pcall(function() yield() error("inner", 0) end) }
  return inner, yield("goes on")
end))(2, { false, "inner" }, "goes on")

local meta = {}
for _, event in ipairs { "add", "sub", "mul", "div", "mod", "pow", "idiv", "band", "shl", "unm", "bnot",
  "len", "index", "call" } do
  meta["__" .. event] = function() return yield(event) end
end
function meta.__concat(a, b) return yield((type(a) == "table" and "o" or a) .. (type(b) == "table" and "o" or b)) end
function meta.__newindex(target, key, value) rawset(target, key, yield(value)) end
function meta.__lt() return yield(true) end
-- Before 5.5, `a <= b` falls back on `not (b < a)`.
if check.version >= 505 then function meta.__le() return yield(false) end end
function meta.__eq() return yield(false) end
local a, b = setmetatable({}, meta), setmetatable({}, meta)

expect(drive(function() return a + 1, 1 - a, a * 2.5, a / b, a % 3, a ^ 2 end))(
  6, "add", "sub", "mul", "div", "mod", "pow")
if check.version >= 503 then
  expect(drive(function() return check.run("local a = ... return a // 1, a & 1, 1 << a, ~a", a) end))(
    4, "idiv", "band", "shl", "bnot")
end
expect(drive(function() return -a, #a, a.field, a[1], a[b], a() end))(
  6, "unm", "len", "index", "index", "index", "call")
expect(drive(function() return "x" .. a .. "y" .. "z" .. b .. "w" end))(2, "xoyzow")
expect(drive(function() return a < b, a > 1, a == b, a ~= b, a <= b end))(5, true, true, false, true, false)
expect(drive(function() if a < b then return "taken" end end))(1, "taken")
expect(drive(function() a.stored = 5 return rawget(a, "stored") end))(1, 5)

expect(drive(function()
  local sum = 0
  for value in function(_, previous) return yield(previous < 3 and previous + 1 or nil) end, nil,
    0 do sum = sum + value end
  return sum
end))(4, 6)

if check.version >= 504 then
  expect(drive(function() return collect(pairs(setmetatable({},
    { __pairs = function() return yield(ipairs({ 1, 2 })) end }))) end))(
    1, { 1, 2 })
end
