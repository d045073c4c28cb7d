-- What is new in the compiler's limits and in the chunks of 5.5.
-- abi: 5.5
local check = require "check"
local expect, fails, compile, error_of = check.expect, check.fails, check.compile, check.error_of

-- A dump holds each string once, however many functions use it.
for _, text in ipairs { "short text", ("long text "):rep(10) } do
  local dump = string.dump(compile(("return '@', function() return '@', function() return '@' end end"):gsub("@", text)))
  expect((select(2, dump:gsub(text, ""))))(1)
  expect((select(2, select(2, load(dump)())())()))(text)
end

local dump = string.dump(compile "return 1")
local header = "\27Lua\x55\0\x19\x93\r\n\x1a\n" .. string.pack("Bi4 Bi4 Bj Bn", 4, -0x5678, 4, 0x12345678, 8, -0x5678, 8, -370.5)
expect(dump:sub(1, #header))(header)
for index = 1, #header do
  expect(index, (load(dump:sub(1, index - 1) .. string.char(dump:byte(index) ~ 1) .. dump:sub(index + 1))))(index, nil)
end
for length = 1, #dump - 1 do expect(load(dump:sub(1, length), "=src"))(nil, "src: bad binary format (truncated chunk)") end

-- Only a host can promise that a chunk stays in place.
fails("invalid mode", load, dump, "chunk", "B")
fails("invalid mode", loadfile, "absent", "bB")

expect(pcall(load(string.dump(compile "return {} + 1", true))))(false, "?:?: attempt to perform arithmetic on a table value")

local function returning(count) return "return 0" .. (",0"):rep(count - 1) end
expect(select("#", check.run(returning(254))))(254)
expect(error_of(returning(255)))("src:1: too many returns (limit is 255) in main function near <eof>")
expect(error_of(returning(300)))("src:1: too many registers (limit is 255) in main function near '0'")

-- A method whose name is out of an operand's reach is read as a field.
local constants = {}
for index = 1, 300 do constants[index] = index + 0.5 end
expect(error_of("local t = {" .. table.concat(constants, ",") .. "} t:absent()"))(
  "src:1: attempt to call a nil value (field 'absent')")
