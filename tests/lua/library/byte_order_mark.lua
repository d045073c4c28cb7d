-- A file that starts with a byte order mark runs like a clean one, in every ABI.
-- no-reference: Debian's 5.1 refuses the mark
local check = require "check"
local MARK, LINE = "\239\187\191", "return debug.getinfo(1).currentline"

check.expect(dofile(check.write_file("marked.lua", MARK .. LINE)))(1)
check.expect(dofile(check.write_file("script.lua", MARK .. "#!lua\r\n" .. LINE)))(2)
check.fails("unexpected symbol", dofile, check.write_file("partial.lua", MARK:sub(1, 2) .. LINE))
