-- Work that recurses by itself survives at each level of an overflow, and in its handler, however small the stack.
-- no-stress: it repeats deep work thousands of times
-- no-reference: on musl it overflows the native stack
local check = require "check"

local source, nested
for depth = 199, 1, -1 do
  source = ("function f() "):rep(depth) .. ("end "):rep(depth)
  nested = check.compile(source)
  if nested then break end
end
local chunk, rounds = string.dump(nested), 0

local function work()
  pcall(string.dump, nested)
  pcall(check.compile, source)
  pcall(check.compile, chunk)
  rounds = rounds + 1
end

local function descend() work() string.gsub("x", "x", descend) end

-- Each coroutine shifts the native stack a little.
local function below_coroutines(count)
  if count > 0 then return (coroutine.wrap(below_coroutines)(count - 1)) end
  return (xpcall(descend, descend))
end

for count = 0, 7 do check.expect(below_coroutines(count))(false) end
assert(rounds > 200)
check.expect(string.dump(nested))(chunk)
