-- The input is a format and its arguments, with a byte 255 after each.
local input = ...
local load, unpack = loadstring or load, unpack or table.unpack

local values = {}
for text in input:gmatch("[^\255]+") do values[#values + 1] = #values > 0 and tonumber(text) or text end
pcall(string.format, unpack(values))

-- Quoted values read back as they were.
for _, value in ipairs(values) do
  if type(value) == "string" or math.type and value == value and math.abs(value) < math.huge then
    assert(assert(load("return " .. ("%q"):format(value)))() == value, "quoting")
  end
end
