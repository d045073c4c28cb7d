-- Where 5.5.1 answers otherwise than 5.5.0.
-- abi: 5.5
-- no-reference: the reference that is installed is 5.5.0
local check = require "check"
local expect, fails = check.expect, check.fails

-- `unpack` checks its list, and a string needs no `__len` to be one.
fails("table expected, got number", table.unpack, 1, 1, 0)
expect(table.unpack("ab"))(nil, nil)
expect(table.concat(""))("")

-- A `repeat` that goes round again closes its variables while they are in scope.
local names = {}
local closer = setmetatable({}, { __close = function() names[#names + 1] = debug.getlocal(2, 1) end })
local function loop() repeat local guard <close> = closer until #names == 1 end
loop()
expect(#names, names[1])(2, "guard")
