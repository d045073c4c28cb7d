-- A chunk is refused with a reason, or can be dumped and run.
local input, bounded = ...
local load = loadstring or load

local loaded, reason = load("\27" .. input:sub(2), "=input")
if not loaded then return assert(type(reason) == "string") end
pcall(string.dump, loaded)
return bounded(loaded, 1, "two")
