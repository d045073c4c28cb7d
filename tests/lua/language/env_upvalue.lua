-- Globals as fields of _ENV.
-- abi: 5.2 5.3 5.4 5.5
local check = require "check"
local expect, run, error_of = check.expect, check.run, check.error_of

expect(_ENV == _G)(true)

local function inside(_ENV)
  written = value
  return function() return written end
end
local private = { value = 1 }
expect(inside(private)(), private.written, written)(1, 1, nil)

-- Closures of one chunk share one _ENV.
local get, replace = run "return function() return value end, function(new) _ENV = new end"
replace({ value = "replaced" })
expect(get(), value)("replaced", nil)

expect(run "local outer = _ENV; a, _ENV = 1, {}; return outer.a, a")(1, nil)
expect(error_of "local _ENV = nil; return x")("src:1: attempt to index "
  .. check.by_version { [502] = "local '_ENV' (a nil value)", [503] = "a nil value (local '_ENV')" })
expect(error_of "local _ENV = {}; x()")("src:1: attempt to call "
  .. check.by_version { [502] = "global 'x' (a nil value)", [503] = "a nil value (global 'x')" })
