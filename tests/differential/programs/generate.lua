-- generate.lua FIRST COUNT: writes the programs of those seeds for this version of Lua, each after a
-- line `-- seed N`.
local first, count = ...
local generate = require "generator"

for seed = tonumber(first), first + count - 1 do
  io.write(("-- seed %d\n"):format(seed), generate(seed))
end
