-- Dates, commands, files by name and the environment.
local check = require "check"
local expect, fails, by_version = check.expect, check.fails, check.by_version

local MOMENT = 1000000000
expect(os.date("!%Y-%m-%d %H:%M:%S %j %%", MOMENT), os.date("!", 0))("2001-09-09 01:46:40 252 %", "")
expect(os.date("!*t", MOMENT))({
  year = 2001, month = 9, day = 9, hour = 1, min = 46, sec = 40, wday = 1, yday = 252, isdst = false,
})
expect(os.date(nil, MOMENT), os.time(os.date("*t", MOMENT)))(os.date("%c", MOMENT), MOMENT)
expect(os.time({ year = 2001, month = 1, day = 1 }))(
  os.time({ year = 2000, month = 12, day = 32, hour = 12 }))
expect(os.difftime(5, 2), os.difftime(2, 5), type(os.time()), os.clock() >= 0)(3.0, -3.0, "number", true)
fails("field 'day' missing in date table", os.time, { year = 2000, month = 1 })

check.write_file("old", "")
expect(os.rename("old", "new"), os.remove("new"))(true, true)
expect(os.remove("new"))(nil, "new: No such file or directory", 2)
expect(os.rename("old", "new"))(nil, by_version { [501] = "old: ", [502] = "" } .. "No such file or directory", 2)
local first, second = os.tmpname(), os.tmpname()
assert(first ~= second)
if not check.is_windows then expect(os.remove(first), os.remove(second))(true, true) end

expect(type(os.getenv("PATH")), os.getenv("NO_SUCH_VARIABLE"))("string", nil)
expect(os.setlocale(), os.setlocale("C", "numeric"))("C", "C")
if check.system ~= "musl" then expect(os.setlocale("no such locale"))(nil) end
fails("invalid option 'colour'", os.setlocale, "C", "colour")

expect(os.execute())(by_version { [501] = 1, [502] = true })
expect({ os.execute("exit 0") })(by_version { [501] = { 0 }, [502] = { true, "exit", 0 } })
expect({ os.execute("exit 3") })(by_version { [501] = { check.is_windows and 3 or 768 }, [502] = { nil, "exit", 3 } })
if not check.is_windows then
  expect({ os.execute("kill -9 $$") })(by_version { [501] = { 9 }, [502] = { nil, "signal", 9 } })
end

if check.version == 501 then
  expect(os.date("!%Y", 2 ^ 60), os.date("!50%", 0))(nil, "50%")
  return
end

local date = { year = 2000, month = 14, day = 0 }
os.time(date)
if not check.is_windows then expect(os.date("!%Ey %Od", MOMENT))("01 09") end
fails("invalid conversion specifier '%Ez'", os.date, "%Ez")

if check.version == 502 then
  expect(date, os.date("%Y", 2 ^ 60))({ year = 2000, month = 14, day = 0 }, nil)
  expect(os.time { year = 2000, month = 1, day = 1.5 })(os.time { year = 2000, month = 1, day = 1 })
  return
end

expect(date.year, date.month, date.day, date.yday)(2001, 1, 31, 31)
fails("cannot be represented", os.date, "%Y", 2 ^ 60)
fails("field 'day' is not an integer", os.time, { year = 2000, month = 1, day = 1.5 })
fails("field 'year' is out-of-bound", os.time, { year = 2 ^ 40, month = 1, day = 1 })
