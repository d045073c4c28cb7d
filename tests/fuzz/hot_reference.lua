-- Serves the target `hot`, on the reference. Each text in either direction is its length in a line, and
-- then its bytes. For an input it answers with a program, the period of its count hook or 0, and what the
-- program showed. That is empty where the reference is known to differ.
local choice, generate, observe = require "choice", require "generator", require "observe"
local release = ...

local function send(text) io.write(#text, "\n", text) end

for length in io.lines() do
  choice.seed(1)
  choice.follow(length == "0" and "" or io.read(tonumber(length)))
  local period = choice.chance(30) and 66 + choice.up_to(250) or nil
  local source, has_holes = generate()
  local differs = _VERSION == "Lua 5.4" and has_holes or period and release:find("^5%.4%.[0-7]$")
  send(source)
  send(tostring(period or 0))
  send(differs and "" or table.concat(observe(source, period), "\n"))
  io.flush()
end
