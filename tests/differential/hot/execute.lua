-- execute.lua FILE: runs the programs that generate.lua wrote. Every third runs under a count hook.
-- Each line starts with the seed, and with the words "holes" and "hook" where they apply.
local observe = require "observe"
local HAS_GENERATIONS = _VERSION == "Lua 5.2" or _VERSION >= "Lua 5.4"

for _, program in ipairs(dofile((...))) do
  local seed = program.seed
  local period = seed % 3 == 0 and 67 + seed % 499 or nil
  local label = seed .. (program.has_holes and ",holes" or "") .. (period and ",hook" or "")
  if HAS_GENERATIONS then collectgarbage(seed % 4 == 0 and "generational" or "incremental") end
  for _, line in ipairs(observe(program.source, period)) do io.write(label, ": ", line, "\n") end
  io.flush()
end
