-- What the reference does on Windows only.
-- systems: windows
local check = require "check"
local expect, fails = check.expect, check.fails

local function contents(name, mode)
  local file = assert(io.open(name, mode))
  local text = file:read("*a")
  file:close()
  return text
end

-- Text mode changes line ends, and ends a file at Ctrl-Z.
local file = assert(io.open("text", "w"))
file:write("a\nb\n")
file:close()
expect(contents("text", "rb"), contents("text", "r"))("a\r\nb\r\n", "a\nb\n")
expect(dofile(check.write_file("old.lua", "return 1\r\n\26 what follows is not read")))(1)

-- A binary chunk is read as it is, after a first line too.
local dumped = string.dump(check.compile [[return "\r\n\26"]])
expect(dofile(check.write_file("chunk", dumped)), dofile(check.write_file("script", "#!lua\n" .. dumped)))(
  "\r\n\26", "\r\n\26")

local pipe = assert(io.popen("echo out", "rb"))
expect(pipe:read("*a"), (pipe:close()))("out\r\n", true)

-- `!` in the default paths has become the directory of the program.
local directory = package.cpath:match("([^;]*)\\loadall%.dll")
assert(directory:match("^%a:\\") and package.path:find(directory .. "\\lua\\?.lua", 1, true))
assert(not package.path:find("!"))

local _, complaint, place = package.loadlib("absent.dll", "f")
expect(complaint:match("^%a.*\n$") == complaint, place)(true, "open")
assert(os.tmpname():match("^\\"))

expect(os.date("!%d.%m.%y %H:%M %p %a %B", 1000000000))("09.09.01 01:46 AM Sun September")
if check.version >= 503 then expect(os.date("!%#d.%#m", 1000000000))("9.9") end
if check.version >= 502 then fails("invalid conversion specifier '%F'", os.date, "%F") end

-- Bytes past ASCII have the classes and cases of the code page.
expect(("\233"):match("%a"), ("\233"):upper())(nil, "\233")
assert(os.setlocale("French_France.1252"))
expect(("1\233"):match("%a"), ("\233a"):upper(), ("\233\201"):match("[%u%d]"), ("%.1f"):format(1.5), "a" < "B")(
  "\233", "\201A", "\201", "1,5", true)
