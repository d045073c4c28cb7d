-- Jumps, the scopes that they leave, and those that they may not enter.
-- abi: 5.2 5.3 5.4 5.5
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local compile, run = check.compile, check.run

local record, recorded = check.recorder()

for index = 1, 4 do
  if index % 2 == 0 then goto continue end
  local odd = index
  record(odd)
  ::continue::
end
expect(recorded())("1 3")

for row = 1, 3 do
  for column = 1, 3 do
    if row * column == 4 then goto found end
    record(row * column)
  end
end
::found::
expect(recorded())("1 2 3 2")

-- A jump back makes new variables, and a jump out closes them.
local getters = {}
do
  ::again::
  local count = #getters + 1
  getters[count] = function() return count end
  if count < 3 then goto again end
end
do
  local captured = "kept"
  getters[4] = function() return captured end
  goto out
end
::out::
local _ = "reuses the slot"
expect(getters[1](), getters[2](), getters[3](), getters[4]())(1, 2, 3, "kept")

fails("no visible label 'inner'", run, "goto inner do ::inner:: end")
fails("no visible label 'outer'", run, "::outer:: return function() goto outer end")
local into_scope = "jumps into the scope of " .. by_version { [502] = "local 'x'", [505] = "'x'" }
fails(into_scope, run, "goto skip local x ::skip:: print(x)")
fails(into_scope, run, "repeat goto skip local x ::skip:: until x")
fails("label 'twice' already defined", run, "::twice:: ::twice::")
fails(by_version { [502] = "not inside a loop", [504] = "break outside loop" }, run, "break")
expect(compile("::same:: do ::same:: end") ~= nil)(check.version <= 503)
