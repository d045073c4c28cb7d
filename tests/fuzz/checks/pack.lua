-- The input is a format, a byte 255, and data to unpack.
local input = ...
local format, data = input:match("^([^\255]*)\255?(.*)$")

local has_size, size = pcall(string.packsize, format)
pcall(string.pack, format, #data, data, 0.5, data, -#data)
pcall(string.unpack, format, data, #format % 5 - 2)

local values = table.pack(pcall(string.unpack, format, data))
if not values[1] then return end
local used = values[values.n] - 1
-- 5.3 reads the zero that follows every string.
if _VERSION == "Lua 5.3" and used == #data + 1 and format:find("z") then return end
assert(used <= #data and (not has_size or size == used), "the size that was read")

-- What was unpacked packs into as many bytes, and comes back the same.
local packed = string.pack(format, table.unpack(values, 2, values.n - 1))
assert(#packed == used, "the size that was written")
for index, value in ipairs { string.unpack(format, packed) } do
  assert(value == values[index + 1] or value ~= value, "a round trip")
end
