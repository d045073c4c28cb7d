-- Whatever compiles also passes the verifier after a dump, and runs.
local input, bounded = ...
local load = loadstring or load
if input:byte() == 27 then return end

local compiled = load(input, "=input")
if not compiled then return end
local reloaded = assert(load(string.dump(compiled, #input % 2 == 0), "=dump"))
-- The input may disturb the globals, or leave finalizers, so nothing follows it.
return bounded(#input % 4 == 0 and reloaded or compiled)
