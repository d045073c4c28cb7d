/* Input past each limit ends in a clear error, within 1 GB of memory and 1 MB of native stack, or musl's
   128 KB, and the state works afterwards.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: the inputs are large */
#include <perigee.h>
#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "check.h"

#if LUA_VERSION_NUM == 501
#define BY_VERSION(for_5_1, for_5_3, for_5_4) for_5_1
#elif LUA_VERSION_NUM <= 503
#define BY_VERSION(for_5_1, for_5_3, for_5_4) for_5_3
#else
#define BY_VERSION(for_5_1, for_5_3, for_5_4) for_5_4
#endif

#define NESTING BY_VERSION("too many syntax levels", "C levels", "C stack overflow")
#define REGISTERS SINCE_5_3("too many registers", "too complex")
#define C_STACK "C stack overflow"
#define MEMORY "not enough memory"

static const char helpers[] =
    "load_text, unpack = loadstring or load, unpack or table.unpack\n"
    "function sure(ok, ...) if not ok then error((...), 0) end return ok, ... end\n"
    "function compile(source) return (sure(load_text(source, '=input'))) end\n"
    "function nest(start, opening, middle, closing)\n"
    "  compile(start .. opening:rep(100000) .. (middle or '') .. (closing or ''):rep(100000))\n"
    "end\n"
    "function numbered(count, format, separator)\n"
    "  local parts = {} for i = 1, count do parts[i] = format:gsub('#', i) end\n"
    "  return table.concat(parts, separator or ' ')\n"
    "end\n"
    "function recursive(event) local class = {} local a, b = setmetatable({}, class), setmetatable({}, class)\n"
    "  return function(action) class[event] = function() return (action(a, b)) end action(a, b) end\n"
    "end";

static const struct Case {
  const char *source, *message;
} cases[] = {
    /* Nesting in source text. */
    {"nest('return ', '(', '1', ')')", NESTING},
    {"nest('return ', '{', '1', '}')", NESTING},
    {"nest('return ', '{x = ', '1', '}')", NESTING},
    {"nest('return ', '{[', '1', '] = 1}')", NESTING},
    {"nest('return ', 'a[', '1', ']')", NESTING},
    {"nest('return ', 'f(', '1', ')')", NESTING},
    {"nest('return ', 'f{', '1', '}')", REGISTERS},
    {"nest('return ', '- ', 'a')", NESTING},
    {"nest('return ', 'not ', 'a')", NESTING},
    {"nest('return ', '#', 'a')", NESTING},
    {"nest('return ', 'a ^ ', 'a')", NESTING},
    {"nest('return ', 'a .. ', 'a')", NESTING},
    {"nest('return ', 'a and (', 'a', ')')", NESTING},
    {"nest('return ', 'function() return ', '1', ' end')", NESTING},
    {"nest('', 'do ', '', ' end')", NESTING},
    {"nest('', 'if a then ', '', ' end')", NESTING},
    {"nest('', 'if a then else ', '', ' end')", NESTING},
    {"nest('', 'while a do ', '', ' end')", NESTING},
    {"nest('', 'repeat ', '', ' until a')", NESTING},
    {"nest('', 'function f() ', '', ' end')", NESTING},
    {"nest('', 'local function f() ', '', ' end')", NESTING},
    {"nest('', 'for i = 1, 2 do ', '', ' end')", "local variables"},
    {"nest('', 'for k in a do ', '', ' end')", "local variables"},
    {"nest('', 'a, ', 'a = 1')", BY_VERSION("variables in assignment", "C levels", C_STACK)},

    /* What one function can hold. */
    {"compile(numbered(201, 'local a#'))", "local variables"},
    {"compile('local ' .. numbered(100000, 'a#', ','))", SINCE_5_5("variable declarations", "local variables")},
    {"compile('return function(' .. numbered(100000, 'a#', ',') .. ') end')", SINCE_5_5("variable declarations", "local variables")},
    {"compile(('do local a end '):rep(40000))", "too many local variables"},
    {"compile(numbered(150, 'local a#') .. ' return function() ' .. numbered(150, 'local b#')"
     "  .. ' return function() ' .. numbered(150, 'a# = b#') .. ' end end')",
     "upvalues"},
    {"compile('f(' .. numbered(100000, '#', ',') .. ')')", REGISTERS},
    {"compile('return ' .. numbered(300, 'a#', ','))", REGISTERS},
    {"compile(numbered(199, 'local a#') .. ' f(' .. numbered(60, '#', ',') .. ')')", REGISTERS},
    {"compile(('f = function() end '):rep(300000))", BY_VERSION("overflow", "too many functions", "too many functions")},
#if LUA_VERSION_NUM < 504
    {"compile('local a while a do ' .. ('a = a + 1 '):rep(300000) .. ' end')", "control structure too long"},
#endif
#if LUA_VERSION_NUM == 501
    {"compile('return {' .. numbered(300000, '#.5', ',') .. '}')", "constant table overflow"},
#else
    {"compile(numbered(40000, 'goto a#'))", "too many labels/gotos"},
    {"compile(numbered(40000, '::a#:: f()'))", "too many labels/gotos"},
    {"compile(numbered(1000, '::a#::'))", NESTING},
#endif

    /* Patterns. */
    {"string.find('a', ('(a?)'):rep(33))", "too many captures"},
    {"string.find('a', ('('):rep(100000))", "too many captures"},
    {"string.gsub('a', ('()'):rep(33), '')", "too many captures"},
    {"string.find(('a'):rep(300000), ('a?'):rep(300000))", "pattern too complex"},
    {"string.match(('ab'):rep(300000), ('a*b'):rep(300000))", "pattern too complex"},
    {"string.gmatch(('ab'):rep(300000), ('a-b'):rep(300000))()", "pattern too complex"},

    /* Sizes. qemu ignores setrlimit, so these are past the runner's own cap too. */
    {"return ('x'):rep(2^31 - 1)", MEMORY},
    {"return ('x'):rep(2^20):rep(2^20)", SINCE_5_5(MEMORY, SINCE_5_3("too large", MEMORY))},
    {"local s = ('x'):rep(2^26) return s" "..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s"
     "..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s..s",
     MEMORY},
    {"local t, s = {}, ('x'):rep(2^26) for i = 1, 100 do t[i] = s end return table.concat(t)", MEMORY},
    {"return unpack({}, 1, 1e7)", "too many results to unpack"},
    {"return unpack({}, -2^31, 2^31 - 1)", "too many results to unpack"},
    {"return ('x'):rep(2e6):byte(1, -1)", "string slice too long"},
    {"return ('%100d'):format(1)", "invalid"},
#if LUA_VERSION_NUM >= 503
    {"return ('ab'):rep(math.maxinteger, ',')", "resulting string too large"},
    {"return string.pack('c2000000000', '')", MEMORY},
    {"return string.packsize(('c2000000000" SINCE_5_5("000000000", "") "'):rep(" SINCE_5_5("5", "2") "))", "too large"},
    {"return string.unpack(('b'):rep(2e6), ('x'):rep(2e6))", "too many results"},
    {"return utf8.codepoint(('x'):rep(2e6), 1, -1)", "string slice too long"},
    {"table.move({}, -1, math.maxinteger, 1)", "too many elements to move"},
    {"table.sort(setmetatable({}, {__len = function() return math.maxinteger end}))", "array too big"},
#endif

    /* Recursion through C. */
    {"local function f() string.gsub('a', '.', f) end f()", C_STACK},
    {"local t = {} setmetatable(t, {__index = function() return (('a'):gsub('.', t)) end}) return t.a", C_STACK},
    {"local function f() table.sort({1, 2, 3}, f) end f()", C_STACK},
    {"local function f() sure(pcall(f)) end f()", C_STACK},
    {"local function f() sure(xpcall(f, function(message) return message end)) end f()", C_STACK},
    {"local function f() coroutine.wrap(f)() end f()", C_STACK},
    {"local function f() sure(coroutine.resume(coroutine.create(f))) end f()", C_STACK},
    {"local function f() sure(load(f)) end f()", C_STACK},
    {"local function f() local n = 0 sure(load(function() n = n + 1 return n < 150 and 'do ' or f() end)) end f()",
     BY_VERSION("", "", C_STACK)},
    {"local n = 0 local function f() n = n + 1 package.preload['m' .. n] = f require('m' .. n) end f()", C_STACK},
    {"local file = io.open('self.lua', 'w') file:write('dofile \"self.lua\"') file:close() dofile('self.lua')",
     C_STACK},
    {"recursive '__index' (function(a) return a.x end)", C_STACK},
    {"recursive '__newindex' (function(a) a.x = 1 end)", C_STACK},
    {"recursive '__add' (function(a) return a + 1 end)", C_STACK},
    {"recursive '__unm' (function(a) return -a end)", C_STACK},
    {"recursive '__concat' (function(a) return 'x' .. a .. 'y' end)", C_STACK},
    {"recursive '__eq' (function(a, b) return a == b end)", C_STACK},
    {"recursive '__lt' (function(a, b) return a < b end)", C_STACK},
    {"recursive '__lt' (function(a, b) table.sort({a, b}) end)", C_STACK},
    {"recursive '__tostring' (tostring)", C_STACK},
    {"recursive '__tostring' (print)", C_STACK},
    {"local function f() for _ in f do end end f()", "stack overflow"},
    {"local function f() error('again') end sure(xpcall(f, f))", BY_VERSION("error in error handling", "error in error handling", "")},
    {"local t = {} setmetatable(t, {__index = t}) return t.x", "loop"},
    {"local t = {} setmetatable(t, {__newindex = t}) t.x = 1", "loop"},
#if LUA_VERSION_NUM >= 502
    {"recursive '__len' (function(a) return #a end)", C_STACK},
    {"recursive '__len' (function(a) return table.unpack(a) end)", C_STACK},
#if LUA_VERSION_NUM >= 503
    {"recursive '__index' (function(a) return table.concat(a, '', 1, 1) end)", C_STACK},
#endif
    {"recursive '__tostring' (function(a) return ('%s'):format(a) end)", C_STACK},
    {"recursive '__pairs' (pairs)", C_STACK},
#endif
#if LUA_VERSION_NUM >= 504
    {"compile('for i = 1, 2 do ' .. ('a = a '):rep(100000) .. ' end')", "control structure too long"},
    {"recursive '__close' (function(a) local x <close> = a end)", C_STACK},
    {"local t = {} setmetatable(t, {__call = t}) t()", SINCE_5_5("'__call' chain too long", "stack overflow")},
    {"local last for i = 1, 1000 do local previous = last last = coroutine.create(function()"
     "  local x <close> = setmetatable({}, {__close = function() if previous then sure(coroutine.close(previous)) end end})"
     "  coroutine.yield() end) coroutine.resume(last) end sure(coroutine.close(last))",
     C_STACK},
#endif

    /* Recursion in Lua. */
    {"local function f() return 1 + f() end f()", "stack overflow"},
    {"local function f(...) return 1 + f(1, ...) end f()", "stack overflow"},
    {"local function f(...) return f(1, unpack({}, 1, 2 * select('#', ...))) end f()", "stack overflow"},
    {"recursive '__call' (function(a) return (a()) end)", "stack overflow"},
    {"coroutine.wrap(function() local function f() return 1 + f() end f() end)()", "stack overflow"},
    {"local function f() return 1 + f() end sure(xpcall(f, debug.traceback))", "stack overflow"},
    {"local function f() return 1 + f() end sure(xpcall(f, f))", BY_VERSION("error in error handling", "error in error handling", "")},
};

/* Long input that nests nothing, and data that does, meet no limit. */
static const char *const within_limits[] = {
    "compile('return a' .. (' + a'):rep(100000))",
    "compile('return a' .. ('.b'):rep(100000))",
    "compile('return a' .. ('()'):rep(100000))",
    "compile('return a' .. (' and a or a'):rep(5000))",
    "compile('if a then ' .. ('elseif a then '):rep(5000) .. 'end')",
    "compile('return [' .. ('='):rep(100000) .. '[]' .. ('='):rep(100000) .. ']')",
    "assert(#compile('return {' .. numbered(100000, '#.5', ',') .. '}')() == 100000)",
    "assert((('('):rep(1e6) .. (')'):rep(1e6)):find('%b()'))",
    "local t for i = 1, 300000 do t = {t} end collectgarbage()",
    "local f for i = 1, 300000 do local g = f f = function() return g end end collectgarbage()",
    "local t = {} for i = 1, 300000 do t = setmetatable({}, t) end collectgarbage()",
    "load_text(string.dump(compile(('return function() '):rep(60) .. ('end '):rep(60))))()",
};

static void *run_cases(void *unused) {
  lua_State *L = open_state();
  if (is_on("windows")) perigee_set_memory_limit(L, 1 << 30);
  CHECK_LUA(L, helpers, "");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    fprintf(stderr, "%.100s\n", cases[i].source);
    CHECK_INT(load_source(L, cases[i].source), LUA_OK);
    CHECK(lua_pcall(L, 0, 0, 0) != LUA_OK);
    const char *message = lua_tostring(L, -1);
    if (!message || !strstr(message, cases[i].message)) CHECK_STR(describe(L, 1), cases[i].message);
    lua_settop(L, 0);
    lua_gc(L, LUA_GCCOLLECT, 0);
    /* It needs most of the depth that a fresh state has. */
    CHECK_LUA(L, "local function f(n) return n == 0 and 0 or 1 + select(2, pcall(f, n - 1)) end return f(150)", "150");
  }
  for (size_t i = 0; i < sizeof within_limits / sizeof *within_limits; i++) {
    fprintf(stderr, "%.100s\n", within_limits[i]);
    CHECK_LUA(L, within_limits[i], "");
  }
  lua_close(L);
  return NULL;
}

int main(void) {
#ifndef _WIN32
  struct rlimit memory = {1 << 30, 1 << 30};
  CHECK_INT(setrlimit(RLIMIT_AS, &memory), 0);
#endif
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  if (!is_on("musl")) pthread_attr_setstacksize(&attributes, 1 << 20);
  CHECK_INT(pthread_create(&thread, &attributes, run_cases, NULL), 0);
  pthread_join(thread, NULL);
  return finish();
}
