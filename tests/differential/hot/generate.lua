-- generate.lua FIRST COUNT: writes a chunk that gives the programs of those seeds, for this version of Lua.
local first, count = ...
local choice, generate = require "choice", require "generator"

io.write("return {\n")
for seed = tonumber(first), first + count - 1 do
  choice.seed(seed)
  local source, has_holes = generate()
  io.write(("{ seed = %d, has_holes = %s, source = [==[\n%s]==] },\n"):format(seed, tostring(has_holes), source))
end
io.write("}\n")
