-- Running it once leaves a function little larger than it was.
-- no-stress: a function keeps its ops if a collection comes while it is on probation
local check = require "check"

local many = {}
for index = 1, 100 do
  many[index] = check.run("return function(n) " .. ("n = n + 1 n = n - 1 "):rep(40) .. "return n end")
end
collectgarbage()
collectgarbage("stop")
local before = collectgarbage("count")
for _, once in ipairs(many) do once(1) end
collectgarbage()
assert(collectgarbage("count") - before < #many * 0.5)
