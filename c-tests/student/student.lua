local module = require "mytestlib"
assert(module == Student and module == Sdudent)

local student = Student.new()
student:setName("果" .. ("冻"):rep(1)) -- made at run time, so that nothing else keeps it alive
student:setAge(15)
student:setSex("female")
student:setNum(20150)
collectgarbage()
print(student:getName(), student:getAge(), student:getSex(), student:getNum())

local metatable, methods = getmetatable(student), {}
assert(metatable.__index == metatable)
for name in pairs(metatable) do
  if not name:find("^__") then methods[#methods + 1] = name end
end
table.sort(methods)
print(table.concat(methods, " "))

local function refusal(...)
  local ok, message = pcall(...)
  return ok and "accepted" or message:match("%((.*)%)")
end
for _, age in ipairs { 5, 6, 100, 101 } do
  print("age " .. age, refusal(student.setAge, student, age))
end
print("a table as self", refusal(student.getName, {}))
print("a file as self", refusal(student.getName, io.stdout):match("^Student expected"))
