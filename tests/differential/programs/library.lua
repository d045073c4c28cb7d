-- Calls of the standard library, in the notation of grammar.lua. `?kind` is an argument that is now
-- and then of the wrong type.
local library = {}

library.position = "6* @small\n@count + 5\n-20\n2.0\n\"2\"\n53+ @integer_literal\n53+ 1.5"
library.subject = '2* @string\n"hello world, all 42 of (a(b)c)"\n"abcabc aab"\n@integer_literal'
library.plain_sequence = [[
  2* range(@count)
  {}
  {"b", "a", "d", "c"}
  {3, 1.5, -2, 3.0, 10, 7, 7, 0}
  {1, "x", 2}
]]
-- Not for `table.sort`: how often it reads each element is not defined.
library.sequence = "6* @plain_sequence\n52+ proxy(range(@count))"
library.wrong = "nil\ntrue\n{}\n\"text\"\n\"2\"\n2\nidentity\nio.stdout\n53+ 1.5\n53+ setmetatable({}, {__name = \"Thing\"})"
library.comparison = [[
  function(a, b) return a > b end
  function(a, b) log(a, b) return a < b end
  function(a, b) return true end
  function(a, b) return a <= b end
]]
library.substitute = [[
  3* @replacement
  {a = "A", b = false, hello = 1, l = {}, [1] = "one"}
  function(...) log(...) return @scalar end
  string.upper
  @object
]]
library.printable = "@string\n@integer\n@float_literal\n52+ @boolean\n52+ nil\n52+ object(1)"
library.rounding = "floor\nceil\nabs\nsqrt\nsin\ncos\ntan\nasin\nacos\nexp\nlog\ndeg\nrad\nmodf\nfrexp\n54- log10\n54- tanh"
library.bit_operation = "band\nbor\nbxor\nbtest\nbnot"
library.bit_shift = "lshift\nrshift\narshift\nlrotate\nrrotate"
library.base = "2\n8\n10\n16\n36\n37\n1"

library.call = [[
  2* string.sub(?subject, ?position, ?position)
  string.byte(?subject, ?position, ?position)
  (@string):byte(?position)
  string.char(?count, 250 + @count + @count)
  string.len(?subject), string.lower(?subject), string.reverse(?subject)
  string.rep(?subject, ?small, ?string)
  4* string.find(?subject, ?pattern)
  2* string.find(?subject, ?pattern, ?position)
  string.find(?subject, ?string, ?position, true)
  4* string.match(?subject, ?pattern)
  (@string):match(?pattern, ?position)
  3* gather(string.gmatch(?subject, ?pattern))
  54+ gather(string.gmatch(?subject, ?pattern, ?position))
  5* string.gsub(?subject, ?pattern, ?substitute)
  (@string):gsub(?pattern, ?substitute, ?small)
  3* string.format("@integer_format", @format_integer)
  3* string.format("<@float_format>", ?float_literal)
  3* string.format("@string_format%%", ?printable)
  ("@string_format @float_format"):format(?printable)
  52+ string.format("%q", ?printable)
  53+ 2* string.pack("@pack_control@pack_integer@pack_control@pack_string", ?integer, ?string)
  53+ 2* repack("@pack_control@pack_integer@pack_control@pack_float@pack_integer", ?small, ?float_literal, ?integer)
  53+ 2* string.unpack("@pack_control@pack_integer@pack_string", ?subject, ?position)
  53+ string.packsize("@pack_control@pack_integer@pack_control@pack_float@pack_string")
  53+ utf8.char(?count, ?integer)
  53+ utf8.len(?subject, ?position, ?position)
  53+ utf8.len(?subject)
  53+ utf8.codepoint(?subject, ?position, ?position)
  53+ utf8.offset(?subject, ?small, ?position)
  53+ utf8.offset(?subject, ?small)
  53+ gather(utf8.codes(?string_literal))
  54+ utf8.codepoint(?subject, 1, -1, true), utf8.len(?subject, 1, -1, true)
  !5.5.0 table.concat(?sequence, ?string, ?small, ?small)
  !5.5.0 table.concat(?sequence, ?string)
  55+ table.concat(@sequence, ?string, ?small, ?small)
  55+ table.concat(@sequence, ?string)
  2* after(@sequence, function(t) return table.insert(t, ?small, @number) end)
  52+ after(@sequence, function(t) return table.insert(t, @values) end)
  2* after(@sequence, function(t) return table.remove(t, ?position) end)
  after(@sequence, function(t) return table.remove(t) end)
  after(@plain_sequence, function(t) return table.sort(t) end)
  2* after(@plain_sequence, function(t) return table.sort(t, ?comparison) end)
  53+ 2* after(@sequence, function(t) return table.move(t, ?small, ?small, ?position) end)
  53+ table.move(?sequence, ?small, ?small, ?small, ?sequence)
  52+ table.pack(@values)
  !5.5.0 unpack(?sequence, ?small, ?small)
  55+ unpack(@sequence, ?small, ?small)
  52= 3* bit32.@bit_operation(?number, ?number)
  52= 2* bit32.@bit_shift(?number, ?small * 11)
  52= bit32.extract(?number, ?small * 5, ?count), bit32.replace(?number, ?number, ?small * 5, ?count)
  52= table.maxn(?sequence), select(2, coroutine.running())
  55+ table.create(?small, ?small)
  51- table.maxn(?sequence), table.getn(?sequence)
  51- table.foreachi(?sequence, log)
  4* math.@rounding(?number)
  2* math.fmod(?number, ?number)
  math.max(?number, ?number, ?number), math.min(?number)
  math.log(?number, ?base)
  math.atan(?number, ?number)
  54- math.pow(?number, ?number), math.atan2(?number, ?number)
  math.ldexp(?number, ?small)
  53+ math.tointeger(?number), math.type(?number)
  53+ math.ult(?integer, ?number)
  seeded(@count, ?small, ?small)
  seeded(@count, ?count)
  2* tonumber(?string)
  2* tonumber(?subject, ?base)
  tostring(@any)
  select(?small, @values)
  rawget(?record, @key), rawequal(@values)
  52+ rawlen(?sequence)
  next(?sequence, @missing_key)
  gather(ipairs(?sequence))
  getmetatable(setmetatable(?record, {__metatable = @any}))
  setmetatable(setmetatable({}, {__metatable = 1}), ?record)
  assert(@values)
  coroutine.wrap(?callable)(@values)
  coroutine.resume(?thread_literal, @values)
  coroutine.status(?thread_literal)
  53+ coroutine.isyieldable(), select(2, coroutine.running())
  compile("return " .. ?string)
  compile(?string)
  os.date("!%Y-%m-%d %H:%M:%S %j %a", ?count or 0), os.time{year = 2000, month = ?small, day = ?small}
]]
library.thread_literal = "coroutine.create(identity)\n52+ (coroutine.running())"
library.missing_key = '"absent"\n100'
-- C leaves it open what 5.1 makes of a number that does not fit.
library.format_integer = "?small\n1000\n52+ 2* ?integer\n52+ @float_literal"

return library
