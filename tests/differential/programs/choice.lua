-- Seeded choices that come out the same in every version of Lua, and what the target version has.
local choice = {}

local RELEASE = os and os.getenv("REFERENCE_RELEASE")

local state, given, taken = 1, "", 0

--- A number from 1 to `count`. No product here exceeds what a float holds exactly.
function choice.up_to(count)
  state, taken = state * 48271 % 2147483647, taken + 1
  return (given:byte(taken) or state) % count + 1
end

--- A fuzzer's `bytes` make the next choices, one each, as long as they last.
function choice.follow(bytes) given, taken = bytes, 0 end

function choice.seed(seed)
  state = seed * 7919 % 2147483646 + 1
  for _ = 1, 5 do choice.up_to(2) end
end

function choice.chance(percent) return choice.up_to(100) <= percent end

function choice.one_of(list) return list[choice.up_to(#list)] end

--- From `least` to `most` results of `make`, joined.
function choice.several(least, most, separator, make, ...)
  local parts = {}
  for index = 1, least + choice.up_to(most - least + 1) - 1 do parts[index] = make(...) end
  return table.concat(parts, separator)
end

--- The lines of `text` that apply to this version. A line may start with the versions that it is
--- for (`53+`, `51-`, `52=`), and then with a weight (`3*`). Or it may start with a release of the
--- reference that it is not for (`!5.5.0`), as a later one changed the answer.
function choice.lines(text)
  local list = {}
  for line in text:gmatch("[^\n]+") do
    local release, for_others = line:match("^%s*!(5[%d.]+) (.*)")
    local line = not release and line or release ~= RELEASE and for_others or ""
    local version, direction, rest = line:match("^%s*5(%d)([-+=]) (.*)")
    local distance = version and _VERSION:sub(-1) - version
    if not version or distance == 0 or direction == (distance > 0 and "+" or "-") then
      rest = rest or line:match("^%s*(.*)")
      local weight, weighted = rest:match("^(%d+)%* (.*)")
      for _ = 1, tonumber(weight) or (rest == "" and 0 or 1) do list[#list + 1] = weighted or rest end
    end
  end
  return list
end

--- The same, for lines of alternatives separated by spaces.
function choice.words(text)
  local list = {}
  for _, line in ipairs(choice.lines(text)) do
    for word in line:gmatch("%S+") do list[#list + 1] = word end
  end
  return list
end

return choice
