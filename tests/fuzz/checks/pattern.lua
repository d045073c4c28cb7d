-- The input is a pattern, a subject and a replacement, with a byte 255 between them.
local input, bounded = ...
local pattern, subject, replacement = input:match("^([^\255]*)\255?([^\255]*)\255?(.*)$")

local function disagreement()
  local first, last = subject:find(pattern)
  if first and not (1 <= first and first <= last + 1 and last <= #subject) then return "bounds" end
  -- `find` alone takes a pattern with no special byte as text, and 5.1 ends a pattern at a zero.
  if pattern:find("[%z)]") then return end
  local match = subject:match(pattern)
  if (match == nil) ~= (first == nil) then return "find and match" end
  if first and not pattern:find("(", 1, true) and match ~= subject:sub(first, last) then
    return "the text of the match"
  end
  local copy, count = subject:gsub(pattern, "%0")
  if copy ~= subject or (count == 0) ~= (first == nil) then return "gsub" end
  if pattern:sub(1, 1) == "^" then return end
  for _ in subject:gmatch(pattern) do count = count - 1 end
  if count ~= 0 and _VERSION ~= "Lua 5.1" then return "gsub and gmatch" end
end

local has_ended, fault = bounded(disagreement)
assert(not (has_ended and fault), fault)
bounded(string.gsub, subject, pattern, replacement)
bounded(string.gsub, subject, pattern, function(capture) return capture end, #replacement)
bounded(string.find, subject, pattern, #replacement - 4)
