-- Scopes, multiple assignment and table constructors.
local check = require "check"
local expect, run = check.expect, check.run

local function three() return 1, 2, 3 end
local function none() end

do
  local a, b, c, d = 0, three()
  expect(a, b, c, d)(0, 1, 2, 3)
  a, b, c = three(), 10
  expect(a, b, c)(1, 10, nil)
  a, b = (three())
  expect(a, b)(1, nil)
  a, b = none()
  expect(a, b)(nil, nil)
  a, b, c = 1, 2, 3
  a, b, c = c, a, b
  expect(a, b, c)(3, 1, 2)
end

-- Tables and keys on the left are evaluated before anything is assigned.
do
  local index, list = 1, {}
  local original = list
  index, list[index], list = 2, "first", "gone"
  expect(original, index, list)({ "first" }, 2, "gone")
end

local record, recorded = check.recorder()
local _ = record("kept"), record("extra")
expect(recorded())("kept extra")

local shadowed = 1
do
  local shadowed = shadowed + 1
  local shadowed = shadowed * 10
  expect(shadowed)(20)
end
expect(shadowed)(1)

for _ = 1, 2 do
  local fresh
  expect(fresh)(nil)
  fresh = true
end

expect({ three() }, { three(), three() }, { (three()) }, { three(), x = 1 }, { none() })(
  { 1, 2, 3 }, { 1, 1, 2, 3 }, { 1 }, { 1, x = 1 }, {})
expect({ [1] = "keyed", "listed"; [2] = "b", })({ "listed", "b" })
for _, length in ipairs { 49, 50, 51, 300 } do
  local list = run("return {" .. ("0,"):rep(length) .. "...}", 1, 2)
  expect(#list, list[length + 2])(length + 2, 2)
end

-- Past 255 constants, operands no longer fit in their instructions.
local fields = {}
for index = 1, 300 do fields[index] = ("t.field%d = %d.5"):format(index, index) end
expect(run("local t = {} " .. table.concat(fields,
  " ") .. " function t:last() return self.field300 + 0.25 end return t:last(), t.field1 < 999.75"))(
  300.75, true)
