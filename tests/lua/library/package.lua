-- require, its searchers and their messages.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version
local unpack = check.unpack

local a_b, child, libm = "a/b", "nested/child.lua", "libm.so.6"
if check.is_windows then a_b, child, libm = "a\\b", "nested\\child.lua", "msvcrt.dll" end

assert(os.execute("mkdir nested"))
package.path, package.cpath = "./?.lua;./?/init.lua", "./?.so"

check.write_file("counted.lua", "loads = (loads or 0) + 1 return { ... }")
expect((require "counted"))(by_version { [501] = { "counted" }, [502] = { "counted", "./counted.lua" } })
expect(require "counted" == package.loaded.counted, loads)(true, 1)
package.loaded.counted = nil
expect(select(2, require "counted"))(unpack(by_version { [501] = {}, [502] = {}, [504] = { "./counted.lua" } }))
expect(loads)(2)

check.write_file("nested/init.lua", "")
check.write_file("nested/child.lua", "package.loaded[...] = 'stored'")
expect((require "nested"), (require "nested.child"))(true, "stored")

function package.preload.built_in(name) return name:upper() end
expect((require "built_in"))("BUILT_IN")

local searchers = package.searchers or package.loaders
expect(#searchers)(4)
searchers[5] = function(name)
  if name == "virtual" then return function() return "found" end end
  return by_version { [501] = "\n\t", [504] = "" } .. "not virtual"
end
expect((require "virtual"))("found")
expect(pcall(require, "a.b"))(false, table.concat({
  "module 'a.b' not found:", "no field package.preload['a.b']", "no file './" .. a_b .. ".lua'",
  "no file './" .. a_b .. "/init.lua'", "no file './" .. a_b .. ".so'", "no file './a.so'", "not virtual",
}, "\n\t"))

check.write_file("broken.lua", "x x")
fails("error loading module 'broken' from file './broken.lua':\n\t./broken.lua:1:", require, "broken")
check.write_file("native.so", "not a library")
fails("error loading module 'native' from file './native.so'", require, "native")
check.write_file("raises.lua", "error('while loading')")
fails("while loading", require, "raises")
fails(by_version { [501] = "loop or previous error", [502] = "while loading" }, require, "raises")

expect(select(3, package.loadlib("./absent.so", "f")), select(3, package.loadlib(libm, "absent")))(
  "open", "init")
expect(package.config:sub(1, 9))(a_b:sub(2, 2) .. "\n;\n?\n!\n-")

if package.searchpath then
  expect(package.searchpath("nested.child", "?.x;?.lua"), package.searchpath("nested-child", "?.lua", "-"))(child, child)
  expect(package.searchpath("a.b", "?;??", ""))(
    nil, by_version { [501] = "\n\t", [504] = "" } .. "no file 'a.b'\n\tno file 'a.ba.b'")
  expect(package.loadlib(libm, "*"))(true)
end

package.path = nil
fails("'package.path' must be a string", require, "anything")
