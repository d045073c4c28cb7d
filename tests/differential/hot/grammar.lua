-- The shapes of programs with hot loops, one to a line. generator.lua explains the notation.
--
-- Most shapes keep the types of variables, so that compiled code comes to rely on them. A `change` then
-- breaks some such assumption. Whatever is added must keep the output defined:
-- * Only variables that start with `_` depend on the order of `pairs`, and lists have no string keys.
-- * No float becomes a string, since the sign of a NaN is not defined.
-- * Loops are short, and strings and lists are cut.
local grammar = {}

grammar.prologue = [[
local see, try, turn, due = see, try, 0, {}
local floor, insert, STEP, SCALE = math.floor, table.insert, 3, 0.5
local Base, Derived = {k = 2, x = 1, y = 1}, {}
local function new(class, x, y) return setmetatable({x = x, y = y}, class) end
local function value(it) return type(it) == "table" and it.x or it end
for _, class in ipairs {Base, Derived} do
  class.__index = class
  function class.__add(a, b) return new(Base, (value(a) + value(b)) % 512, 2) end
  function class.__mul(a, b) return value(a) * value(b) end
  function class.__unm(a) return new(Derived, a.y, a.x) end
  function class.__call(self, a, b) return self.x - (a or 0), b end
  function class.__len(self) return 4 end
  function class.__concat() return "joined" end
end
function Base.__eq(a, b) return a.y == b.y end
function Base.__lt(a, b) return a.x < b.x end
function Base.__le(a, b) return a.x <= b.x and 1 or nil end
Derived.__eq, Derived.__lt, Derived.__le = Base.__eq, Base.__lt, Base.__le
setmetatable(Derived, Base)
function Base:sum(a) return self.x + self.y + (a or self.k) end
function Base:both() return self.x, self.y end
function Base:move(a) self.x = (self.x + a) % 1000 return self end
function Base:copy() return new(getmetatable(self), self.x, self.y) end
function Derived:sum(a) return Base.sum(self, a) * 2 end
local hidden = {x = 4, y = 0.5}
local proxy = setmetatable({}, {
  __index = function(_, key) return hidden[key] or 0 end,
  __newindex = function(_, key, item) hidden[key] = item end,
})
local objects = {new(Base, 1, 2), new(Derived, 3, 4), new(Base, 0.5, 6), setmetatable({y = 1, z = 2, x = 3}, Base)}
local function count(limit, last) if last < limit then return last + 1, last * 0.5 end end
local function total(...) local sum = 0 for i = 1, select("#", ...) do sum = sum + (select(i, ...) or 0) end return sum end
local integer, number, string_, boolean, any, map = 3, 1.5, "some text", true, nil, {x = 1, 5}
local object, list, callable = new(Base, 2, 3), {4, 8, 15, 16, 23, 42}, function(a, b) return a - b end
local through, flags = setmetatable({}, {__index = map, __newindex = map}), {true, false, true, true, false}
global_integer, global_number = 7, 0.25
]]

grammar.epilogue = "log(integer, number, string_, boolean, any, map, object, list, hidden, global_integer, global_number)"

--- What an expression is once it may nest no further, if no variable is chosen.
grammar.leaves = {
  integer = "4* @whole\n2* turn\nSTEP\nglobal_integer\nBase.k",
  number = "3* @fraction\n@whole\nSCALE\nglobal_number\n$object.x\n$object.y",
  string = '"x"\n"y"\n"key"\n""\n"some text"\n"a string that is too long to be interned in the newer versions"',
  boolean = "true\nfalse\n2* (turn % @few == 0)\n(turn > @moment)",
  object = "objects[@few % 4 + 1]\nobjects[turn % 2 + 1]\nobjects[turn % 4 + 1]\nnew(Base, @whole, 1)",
  list = "{1, 2, 3}\n{0.5, 1.5}\n{}\n{turn, 2, 3.5, 4, 5, 6, 7, 8, 9, 10}",
  callable = "math.max\nmath.min\ntotal",
  any = "2* nil\n2* @integer\n@number\n@string\n@boolean\n@object",
}

grammar.few = "1\n2\n2\n3\n3\n4\n5\n7"
grammar.whole = "0\n3* 1\n2* 2\n3\n5\n8\n10\n(-1)\n(-7)\n255\n1000\n65536\n1000003\n2147483648"
grammar.fraction = "0.0\n2* 0.5\n1.0\n2.0\n(-1.5)\n0.1\n3.75\n1e10\n4.0"
grammar.extreme = [[
  (0/0)
  (1/0)
  (-1/0)
  (1/-math.huge)
  9007199254740992
  -9007199254740993
  2^63
  2^31
  4294967296
  0
  -1
  53+ math.maxinteger
  53+ math.mininteger
]]
--- Keys of the list `own`: those that may leave a gap, and those that do not.
grammar.any_place = "3* turn % @few + 1\n@index % 16"
grammar.near_place = "3* turn % @few % (#own + 1) + 1\n(@index) % 16 % (#own + 1) + 1"
grammar.field = "2* x\n2* y\nk"
grammar.order = "<\n<=\n>\n>=\n==\n~="
grammar.operator = "3* +\n3* -\n3* *\n/\n%\n53+ //"
grammar.whole_operator = "3* +\n2* -\n2* *\n53+ &\n53+ |\n53+ ~\n53+ <<\n53+ >>"
grammar.bit_operation = "band\nbor\nbxor\nbnot"
grammar.bit_shift = "lshift\nrshift\narshift\nlrotate\nrrotate"
-- No key ends in a test: Lua 5.4.4 compiles that wrongly if the table is an upvalue.
grammar.index = "2* @few\n2* turn % @few + 1\n@integer % 8\n(@integer + 0)"
grammar.key = '2* @index\n"x"\n$string\nidentity(@string)\n$boolean\nobjects[turn % 3 + 1]\nturn % 3 * 0.5'

grammar.integer = [[
  8* (@integer @whole_operator @integer)
  3* (@integer % @few)
  (@integer % (@integer % 5 + 1))
  (@integer % -@few)
  (- @integer)
  2* #$list
  #(@string)
  #$object
  select("#", @values)
  math.max(@integer, @integer)
  math.min(@integer, @integer, @integer)
  math.abs(@integer)
  2* floor(@number % 1000)
  math.ceil(@integer / 4)
  2* (@boolean and @integer or @integer)
  ((@string):byte(@index) or 0)
  (@string):len()
  ((@string):find("t", 1, true) or 0)
  52= 2* bit32.@bit_operation(@integer, @integer)
  52= bit32.@bit_shift(@integer, @integer % 80 - 40)
  52= bit32.extract(@number % 1e10, @few, @few)
  53+ (@integer // @few)
  53+ (@integer // (@integer | 1))
  53+ (~ @integer)
  53+ (@integer % 64 * 1.0 | 1)
  53+ (math.tointeger(@number) or 0)
]]

grammar.number = [[
  3* @integer
  8* (@number @operator (@number + 0.0))
  3* (@number * @fraction + @integer)
  ((@integer % 100) ^ 2)
  54+ (@number ^ 2)
  (math.abs(@number) ^ 0.5)
  (- @number)
  (@number % 4)
  3* (@object).@field
  3* (@object):sum()
  (@object):sum(@number)
  (@object * @number)
  (@number * @object)
  (@object)(@number)
  3* ((@list)[@index] or 0)
  2* (map[@key] or 0)
  proxy.@field
  proxy[@key]
  (rawget(@object, "x") or 0)
  5* (@callable)(@number, @number)
  total(@numbers)
  total(unpack(@list))
  total(turn, unpack(@list), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, @numbers)
  math.max(@number, @number, @number)
  (rawget(map, @key) or 0)
  (through[@key] or 0)
  (select(@few, @number, @numbers, @numbers) or 0)
  (select(-1, @number, @numbers))
  (select(2, pcall(@callable, @number, @number)))
  math.sqrt(math.abs(@number))
  math.floor(@number)
  math.max(@number, @number)
  math.min(@number, @number)
  math.sin(@number)
  math.fmod(@number, 7.5)
  (tonumber(@any) or 0)
  (@boolean and @number or @number)
  assert(@number)
  55+ 3* @from_rest
]]

grammar.string = [[
  (@string .. @string):sub(1, 50)
  ((@string):sub(1, 5) .. turn % @few)
  (@string):sub(@index, @index)
  (@string):sub(turn, turn)
  (@string):sub(-@few)
  (@string .. @integer % 100 .. "."):sub(-45)
  (@string):upper()
  (@object .. @string)
  string.char(65 + turn % 26)
  2* type(@any)
  (@boolean and @string or @string)
  53+ (math.type(@number) or "")
]]

grammar.boolean = [[
  4* (@integer @order @integer)
  4* (@number @order @number)
  (@string @order @string)
  (@object @order @object)
  2* (@any == @any)
  (@any ~= nil)
  (type(@any) == "number")
  2* (not @any)
  2* (@boolean and @boolean)
  2* (@boolean or @boolean)
  rawequal(@object, @object)
  (getmetatable(@object) == Base)
  (next(@list) == nil)
]]

grammar.any = [[
  @integer
  @number
  @string
  @boolean
  @object
  (@any and @any)
  (@any or @any)
  map[@key]
  (@list)[@index]
  (@object).z
  ({a = @any, b = @any}).a
  ({@any, @any})[@few]
  (identity(@values))
]]

grammar.object = [[
  3* new(Base, @number, @number)
  new(Derived, @integer, @integer)
  new(@boolean and Base or Derived, @number, 1)
  setmetatable({y = @number, z = @any, x = @number}, Base)
  setmetatable({}, Derived)
  2* (@object + @object)
  (@object + @number)
  (- @object)
  (@object):copy()
  (@object):move(@integer)
  (@boolean and @object or @object)
  ({inner = @object}).inner
]]

grammar.list = "2* {@number, @number}\n{@integer, @integer, @integer}\n{@numbers}\n{(@object):both()}"

grammar.callable = [[
  function(a, b) return a + b + @captured end
  function(a, ...) return a * total(...) end
  55+ function(...all) local sum = 0 for i = 1, all.n do sum = sum + (all[i] or 0) end return sum end
  55+ function(a, ...all) all[1], all.n = a, turn % 3 return total(...) end
  (@boolean and @callable or @callable)
  (@object)
]]

--- Numbers from the named varargs `rest`. Only the last needs a table for them.
grammar.rest_number = "3* (rest[@index] or 0)\n2* rest.n\n(rest[rest.n] or 0)\n(rest[@key] or 0)\nidentity(rest).n"

grammar.numbers = "2* @number\n2* @number, @number\n(@object):both()\n@integer, @varargs\nunpack(@list, 1, 2)"
grammar.values = "@any\n@any, @any\n@numbers\nnothing()\nidentity(@any, @numbers)"

grammar.simple = [[
  4* local +integer = @integer
  4* local +number = @number
  local +string = @string
  local +boolean = @boolean
  2* local +any = @any
  3* local +object = @object
  local +list = @list
  local +callable = @callable
  local +number, +number = (@object):both()
  local +any, +any, +any = @values
  local +callable = @function
  4* $integer = @integer % 1009
  2* $integer = ($integer + @integer) % 1000003
  $integer = @integer
  4* $number = @number % 1000.5
  2* $number = $number * 0.5 + @number % 64
  $number = @number
  $integer, $integer = $integer, $integer
  $number, $number = @number, $number
  $string = @string
  $boolean = @boolean
  2* $any = @any
  2* $object = @object
  do local own = $object; for _ = 1, @few do own = own + @object end; $object = own end
  do local own = {0, 1}; for _ = 1, @few do own = {own[2], own[1] + @number} end; $list = own end
  $list = @list
  global_integer = @integer % 100
  global_number = @number % 100
  3* $object.@field = @number % 100
  $object.z = @any
  $object:move(@number)
  3* do local own = $list; own[@place] = @number end
  do local own = $list; own[#own % 12 + 1] = @integer end
  do local own = $list; own[@place] = @boolean and @number or @hole end
  if #$list < 20 then insert($list, (@number)) else table.remove($list) end
  do local own = $list; if #own < 9 then own[#own + 1] = @integer else own[#own] = nil end end
  2* map[@key] = @boolean and @integer or nil
  proxy.@field = @number
  through[@key] = @integer
  flags[turn % @few + 1] = @boolean
  see(flags[@few])
  rawset($object, "y", @integer)
  3* see(@any)
  2* see(@number)
  see(pcall(error, @boolean and "thrown" or @integer))
  pause(@number)
  2* if turn == @moment then @change end
  if turn % 101 == 0 then @change end
  if turn > @moment then @change end
  (due[turn] or nothing)()
]]

grammar.compound = [[
  4* if @boolean then @block end
  4* if @boolean then @block else @block end
  if @boolean then @block elseif @boolean then @block else @block end
  3* for +counter = 1, @few do @loop end
  for +counter = turn % 4, 1, -1 do @loop end
  for +counter = turn % 3, 6, turn % 2 + 3 do @loop end
  for +reading = 0.5, turn % 3, 0.75 do @loop end
  2* for +counter, +reading in ipairs(@list) do if spend() then break end @loop end
  for +counter, +reading in count, @few, 0 do @loop end
  for _, +object in ipairs(objects) do @loop end
  do local n = 0; for _, _item in pairs(map) do n = n + (_item and 1 or 2) end; $integer = n end
  do local n = 0; for _key in next, @object do n = n + (#_key > 0 and 1 or 2) end; $integer = n end
  do local left = @few; while left > 0 and @boolean do left = left - 1; @loop end end
  do local left = @few; repeat left = left - 1; local over = left <= 0; do @block end until over or @boolean end
  for +counter = 1, @few do $callable = function() return @captured end @loop end do local own = @number; $callable = function() return own end end
  do local +number, own = @number * 2, 0; local function bump() own = own + 1 end bump(); @block if turn < 0 then $callable = function() return @captured end end end
  do @block end
  2* see(pcall(@function, @number, @number))
  see(xpcall(function() local inner = @function; return inner(turn, 2) end, see))
  52+ do if @boolean then goto @label end do @block end ::@same_label:: end
  54+ do local guard <close> = @boolean and closer or nil; @block end
  54+ for +counter in count, @few, 0, closer do @block end
  55+ do global *; global global_integer, global_number; @block end
  55+ do global *; global fresh = @integer; $integer = fresh; fresh = turn == @moment and 1 or nil end
]]

grammar.leave = [[
  4* return @number
  2* return @number, @any
  2* return (@callable)(@number, @number)
  return (@object):sum()
  return @number, @varargs
  if @boolean then return @integer end return @number
  if turn % 23 == 0 and turn > @moment then error(@string) end return @number
]]

grammar.change = [[
  2* $integer = @fraction
  2* $number = @whole
  2* $number = @extreme
  2* $integer = @extreme
  $number = "12"
  $number = new(Base, 2, 3)
  $integer = @any
  $object.@field = @extreme
  $object.@field = nil
  $object.a, $object.b, $object.c = 1, 2, 3
  $object.sum = function() return 0.5 end
  $object = proxy
  do local own = $list; own[@place] = @any or @hole end
  do local own = $list; own[@place] = @extreme end
  setmetatable($list, {__index = function(_, key) return key < 8 and key or nil end})
  setmetatable($list, {__newindex = function(_, key) see(key) end, __len = function() return 2 end})
  for i = 1, 40 do $list[i] = i end
  2* $callable = function(a, b) return b, a end
  $callable = math.fmod
  $callable = function(a) locals(2) return a end
  $callable = function(a) where() return a end
  $callable = function(a) bump_local(2) return a end
  flags[@few] = @any
  setmetatable(map, {__newindex = hidden})
  STEP = @few
  SCALE = @whole
  floor = math.ceil
  math.max = math.min
  math.abs = function(a) return a end
  type = function() return "number" end
  ipairs = function(it) return count, 2, 0 end
  global_integer = @fraction
  global_number = nil; setmetatable(_G, {__index = function() return 2 end})
  2* Base.k = @number
  Derived.k = @integer
  rawset(Base, "k", @whole)
  2* function Base:sum() return self.y end
  function Base:sum() where() locals(2) return 1 end
  function Base:both() bump_local(2) return self.x, 2, 3 end
  Derived.sum = nil
  Derived.move = function(self) return self end
  Base.__index = function(_, key) return rawget(Base, key) end
  Derived.__index = Base
  Base.__newindex = function(self, key, item) rawset(self, key, item or 1) end
  Base.__eq = nil
  Base.__lt = function() return nil end
  Base.__add = function(a) pause(1) return objects[2] end
  Base.__mul = nil
  Base.__metatable = Derived
  getmetatable(proxy).__index = hidden
  setmetatable($object, Derived)
  setmetatable(Derived, {__index = {sum = nothing, k = 1, x = 0, y = 0}})
  objects[@few % 4 + 1] = @object
  setmetatable(map, {__index = function() return 0.5 end})
  2* bump_upvalue($callable)
  2* bump_local(1)
  2* locals(1)
  where()
  2* collectgarbage()
  collectgarbage("step")
  deep(300)
  watch("l")
  watch("cr")
  error("stop")
  52+ debug.upvaluejoin(Base.copy, 1, function() return total end, 1)
  51- setfenv(1, setmetatable({global_integer = 9}, {__index = _G}))
]]

--- How a body gets hot.
grammar.hot = [[
  6* for +counter = 1, @turns do turn = turn + 1; @body end
  for +reading = 0.5, @turns do turn = turn + 1; @body end
  2* while turn < @turns do turn = turn + 1; @body end
  repeat turn = turn + 1; do @body end until turn >= @turns
  for +counter in count, @turns, 0 do turn = turn + 1; @body end
  3* local step = @function; for i = 1, @turns do turn = i; see(step(i % 7, 0.5)) end
  local step = @function; for i = 1, @turns do turn = i; see(pcall(step, i, i)) end
  local step = @function; ("x"):rep(@turns):gsub(".", function() turn = turn + 1; step(turn, 1) end)
  local step = @function; local function go() turn = turn + 1; step(1, 2); if turn < @turns then return go() end end go()
]]

return grammar
