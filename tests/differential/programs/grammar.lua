-- The shapes of expressions and statements, one to a line. generator.lua explains the notation.
--
-- Whatever is added must keep the output defined:
-- * Lists stay sequences and are never stored elsewhere, since only they meet `#` more than once.
-- * Nothing depends on the order of `pairs`.
-- * An address goes straight to `log`, which hides it.
-- * Loops are bounded, and what is stored goes through `@stored` so that strings cannot double forever.
local grammar = {}

--- What an expression is once it may nest no further, if no variable is chosen.
grammar.leaves = {
  integer = "@integer_literal",
  number = "@integer_literal\n@float_literal",
  string = "@string_literal",
  boolean = "true\nfalse",
  record = "{}\n{x = 1, y = 2}\n{y = 0.5, x = 3, z = 4}\nshared",
  object = "object(@count)",
  list = "{}\n{1, 2, 3}\n{5, 3, 8, 1, 9, 2}\n{2.5, -1, 7}",
  callable = "identity\nnothing\nobject(@count)",
  any = "2* nil\n2* @integer\n2* @number\n2* @string\n@boolean\n@record\n@object\n@callable",
}

grammar.integer = [[
  6* @integer @whole_arithmetic @integer
  3* (@integer @whole_arithmetic @integer_literal)
  (@integer_literal @whole_arithmetic @integer)
  2* (@integer % @count)
  (@integer % @integer)
  (- @integer)
  #@list
  #(@string)
  select("#", @values)
  math.max(@integer, @integer)
  math.abs(@integer)
  (@boolean and @integer or @integer)
  ((@string):byte(@small) or 0)
  53+ (@integer // @integer)
  53+ (@integer // @count)
  53+ (~ @integer)
  53+ (@numeral | @integer)
]]

grammar.number = [[
  4* @integer
  4* @number @arithmetic @number
  4* (@number @arithmetic @number)
  2* (@number @arithmetic @float_literal)
  2* (@number @arithmetic @integer_literal)
  (@integer_literal @arithmetic @number)
  (@number * @number + @number)
  (@numeral @arithmetic @number)
  (@number @arithmetic @numeral)
  (@object @arithmetic @number)
  (@number @arithmetic @object)
  (- @number)
  (- @object)
  2* (tonumber((@record).@field) or 1)
  (@number * point.x + point.y)
  (@number - point.y * point.x)
  ((@list)[@small] or 0)
  math.floor(@number)
  math.ceil(@number)
  math.min(@number, @number)
  math.sqrt(math.abs(@number))
  (tonumber(@any) or 0)
]]

grammar.string = [[
  3* (@string .. @string)
  2* (@string .. @integer .. @string)
  (text(@number) .. @string)
  (@float_literal .. "")
  (@string .. @object .. @string .. @integer)
  (@string):sub(@small, @small)
  string.sub(@string, @small)
  (@string):upper()
  (@string):rep(@small)
  (@string):reverse()
  string.char(65 + @count)
  type(@any)
  text(@any)
  (@boolean and @string or @string)
]]

grammar.boolean = [[
  4* (@number @order @number)
  2* (@number @order @integer_literal)
  (@float_literal @order @number)
  2* (@number @equality @number)
  2* (@string @order @string)
  (@string @equality @string_literal)
  3* (@any @equality @any)
  (@any @equality nil)
  (@object @order @object)
  (@object @equality @object)
  52+ (@object @order @number)
  52+ (@small @order @object)
  2* (not @any)
  2* (@boolean and @boolean)
  2* (@boolean or @boolean)
  (not (@boolean and @any or @boolean))
  rawequal(@any, @any)
]]

grammar.key = "3* @small\n2* \"@field\"\n@string\n@number\n@boolean\n@any"
grammar.item = "5* @field = @stored\n2* @stored\n[ @key ] = @stored"
grammar.items = "@item\n@item, @item\n@item; @item, @item\n@item, @item, @item, @item, @item, @item"

grammar.record = [[
  4* {@items}
  2* {x = @number, y = @number}
  {x = @any, y = @any, z = @any, name = @string, next = @record}
  {@items, @multiple}
  2* setmetatable({@items}, {__index = @record})
  setmetatable({@items}, class)
  setmetatable({}, {__newindex = @record, __index = @object})
  setmetatable({@items}, {@event = @callable})
]]

grammar.object = "3* object(@count)\nobject(@count, \"@event\")"
grammar.list = "{@number + 0, @number + 0, @number + 0}\nrange(@count * @count)\n{(@string):byte(1, -1)}"
grammar.callable = "3* @function\n@object"

grammar.any = [[
  3* @number
  2* @string
  2* @boolean
  @record
  @object
  5* (@record).@field
  3* (@record)[ @key ]
  (@object).@field
  (@object)[ @key ]
  (@list)[@integer]
  (@list)[@integer + 1]
  2* (@any and @any)
  2* (@any or @any)
  (@boolean and @any or @any)
  2* (@multiple)
  @global
  (@object @operator @any)
  (@any @operator @object)
  (@unary @object)
  52+ #(@object)
]]

grammar.global = "first\nsecond\nthird"
grammar.values = "@any\n@any, @any\n@any, @any, @any\n@multiple\n@any, @multiple\n@number, @string"
grammar.multiple = [[
  4* (@callable)(@values)
  (@callable)()
  (@callable) @string_literal
  (@callable){@items}
  (@object):method(@values)
  setmetatable({x = @number}, class):method(@values)
  4* @varargs
  select(@count, @values)
  select(-1, @any, @values)
  unpack(@list)
  pcall(@callable, @values)
  nothing()
]]

grammar.target = [[
  4* (@record).@field
  3* (@record)[ @key ]
  (@object).@field
  (@object)[ @key ]
  2* @global
  3* $any
]]

grammar.simple = [[
  8* log(@values)
  3* log(@number, @number)
  2* log(@boolean, @string)
  2* log($record)
  3* local +integer = @integer
  3* local +number = @number
  2* local +string = clip(@string)
  2* local +any = @any
  2* local +record = @record
  local +list = @list
  local +object = @object
  local +boolean = @boolean
  local +any, +any, +any = @values
  local +any, +any
  3* local +callable = @function
  3* $integer = @integer
  3* $number = @number
  2* $number = $number + @number
  2* $string = clip(@string)
  $record = @record
  $boolean = @boolean
  7* @target = @stored
  2* @target, @target = @stored, @stored
  @target, @target, @target = @stored
  $any, $any = clip(@multiple)
  $number, $number = $number, $number
  do local t, i = $record, @small; i, t[i], t, t.x = @small, @stored, @record, i; log(t, i) end
  (@record).@field = nil
  point.x, point.y = point.y, tonumber(@number) or 0
  class.@field = @stored
  2* (@callable)(@values)
  do local list = $list; list[#list + 1] = tonumber(@number) or 0 end
  do local list = $list; list[#list] = nil end
  table.insert($list, tonumber(@number) or 0)
  log(table.remove($list))
  log($list, #$list)
  2* toggle(@object, "@event")
  setmetatable($record, @metatable)
  rawset(@record, @key, @stored)
  log(#{@holes})
  do local t = {@holes}; t[@count] = @hole; t[@count + 3] = 1; t[@count] = @hole; log(#t) end
  do local n = 0; for _ in pairs(@record) do n = n + 1 end; log(n) end
  do local t = {@items}; for k in pairs(t) do t[k] = nil end; log(next(t)) end
  2* pause(@values)
  locals()
  where(@count)
  collectgarbage(@collection)
  4* try(function() log(@any @operator @any) end)
  try(function() log(@unary @any) end)
  try(function() local a, b = @any, @any; log(a @operator b) end)
  try(function() log((@any).@field.@field) end)
  try(function() (@any).@field.@field = 1 end)
  try(function() (@record).@field(@values) end)
  try(function() (@any):@field() end)
  try(function() @global() end)
  try(function() for i = @scalar, @scalar, @step do log(i) break end end)
  try(function(step) for k in step do log(k) break end end, @any)
  54+ try(function() local step = @any; for k in step do log(k) break end end)
  try(function() error(@any, @level) end)
  log(xpcall(@callable, thrice(@callable)))
  log(xpcall(@callable, @object))
  log(coroutine.resume($thread, @values))
  log(coroutine.status($thread))
  local +thread = coroutine.create(@function)
  10* try(function() log(@call) end)
  54+ local +constant <const> = @number
  54+ local +constant <const> = @integer_literal
  54+ 2* local +object <close> = object(@count)
  54+ try(function() local closed <close> = @any end)
  54+ log(coroutine.close($thread))
  55+ 3* @named_use
  55+ global *; global first, second
  55+ global *; global +any, +any; log(@global)
  55+ try(function() global *; global fresh, other = @values; log(fresh, other); fresh = nil end)
  55+ global *; global <const> shared, point
  55+ try(function() global *; global third = @stored end)
  55+ try(function() global function third(...) return ... end end)
  55+ try(function() if is_driven() then coroutine.close() end end)
]]

--- Statements about the named varargs `rest`. The first kind needs no table for them.
grammar.rest_read = [[
  2* log(rest[ @small ], rest.n)
  log(rest[ @key ])
  log(rest.@field, rest[1.0], rest["n"])
  for i = 0, rest.n + 1 do log(rest[i]) end
  local +any = rest[ @count ]
]]
grammar.rest_use = [[
  6* @rest_read
  log(rest)
  rest[ @count ] = @stored; log(...)
  rest.n = @small; log(...)
  keep(function() return rest[1], rest.n end)
]]
grammar.metatable = "nil\nclass\n{__index = @record}\n{__index = @object, __newindex = @object}"
grammar.hole = "nil\n1\n2"
grammar.holes = "@hole, @hole, @hole\n@hole, @holes\n@hole, identity(@hole, @hole, @hole)"
grammar.collection = '"step"\n"step"\n"collect"'
grammar.level = "0\n1\n2\n3\nnil"
grammar.scalar = "4* @number\n@numeral\n@any"
grammar.step = "4* @small\n@float_literal\n@integer_literal\n@numeral\nnil\n{}"

grammar.compound = [[
  4* if @boolean then @block end
  3* if @any then @block else @block end
  if @boolean then @block elseif @any then @block else @block end
  4* for +counter = 1, @count do @loop end
  for +counter = @count, 1, -1 do @loop end
  for +counter = @small, @count, 1.5 do @loop end
  for +counter = @number, @number, @integer_literal do @spend @loop end
  for +counter, +number in ipairs(@list) do @spend @loop end
  for +counter, +any in pairs({@number, @string, @boolean}) do @loop end
  for +control, +any in steps(@count) do @loop end
  54- for +string in (@string):gmatch("%w+") do @loop end
  55+ for +word in (@string):gmatch("%w+") do @loop end
  for +control, +any in coroutine.wrap(@function) do @spend @loop end
  for _, +record in ipairs{@record, @record, @record, @record} do @loop end
  for _, +number in ipairs{@number, @number, @number} do @loop end
  do local n = 0; while n < @count and @any do n = n + 1; @loop end end
  do local n = 0; while true do n = n + 1; if n > @count then break end @loop end end
  55+ do local n = 0; repeat local m = n; n = n + 1; do @loop end until m > 1 or @boolean end
  !5.5.0 do local n = 0; repeat local m = n; n = n + 1; keep(function() return m end) do @loop end until m > 1 or @boolean end
  for +counter = 1, @count do keep(@function) end
  do @block end
  4* try(@function, @values)
  2* again(@function, @values)
  2* drive(@function, @values)
  traced(@function, @values)
  hooked("@mask", @function, @values)
  do local function down(n, ...) if n == 0 then return ... end @block return down(n - 1, n, ...) end log(down(@count)) end
  52+ for +counter = 1, @count do if @boolean then goto @label end do @loop end ::@same_label:: end
  52+ do local n = 0 ::@label:: local m = n; keep(function() m = m + 1 return m end) n = n + 1 if n < 3 then goto @same_label end end
  52+ do for i = 1, 3 do for j = 1, 3 do keep(function() return i, j end) if @boolean then goto @label end do @block end end end ::@same_label:: end
  52+ do local _ENV = setmetatable({first = @any}, {__index = _ENV}); @block end
  53+ for +counter = math.maxinteger - 2, math.maxinteger - @count do @loop end
  54+ for +counter = math.mininteger + 2, -math.huge, -1 do @loop end
  54+ for +control in steps(@count), nil, nil, object(@count) do @loop end
  55+ do global<const> *; log(@global, $any) end
  55+ do global log, first; first = $any; log(first) end
  55+ for +control in pairs(setmetatable({}, {__pairs = function() return steps(@count), nil, nil, object(1) end})) do @loop end
  51- try(setfenv(@function, setmetatable({first = @any}, {__index = getfenv(1)})))
  51- try(function(...) log(arg) end, @values)
]]
grammar.mask = "l\nl\ncr\ncrl"
grammar.spend = 'fuel = fuel - 1; if fuel < 0 then error("out of fuel") end'
grammar.leave = "3* return @values\nreturn\nreturn @any\nreturn @number + @number\n2* return (@callable)(@values)"

return grammar
