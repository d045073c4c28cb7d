/* No script outlasts perigee_interrupt, and the state works again once it is cleared.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: the scripts build large tables */
#include <perigee.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "timer.h"

/* Each script calls start() just before it runs away, and another thread then interrupts it. */
static const char *const runaways[] = {
    "start() while true do end",
    "start() repeat local x = 1 until false",
    "start() for i = 1, math.huge do end",
    "start() for _ in function() return 1 end do end",
    "start() for _ in math.abs, 1 do end",
    "local function f() return f() end start() f()",
    "local function f(n) if n > 0 then f(n - 1) f(n - 1) end end start() f(100)",
    "start() while true do pcall(spin) end",
    "local function f() pcall(spin) return f() end start() f()",
    "start() pcall(spin)",
    "start() return pcall(spin)",
    "start() xpcall(spin, spin)",
    "start() xpcall(error, spin)",
    "start() xpcall(spin, function() return 'swallowed' end)",
    "start() while true do coroutine.resume(coroutine.create(spin)) end",
    "start() coroutine.wrap(function() coroutine.wrap(spin)() end)()",
    "local co = coroutine.wrap(function() while true do coroutine.yield() end end) start() while true do co() end",
    "start() return setmetatable({}, {__index = spin}).x",
    "start() load(spin)",
    "start() load(function() return ' ' end)",
    "start() debug.sethook(spin, 'l')\nlocal x = 1",
    "debug.sethook(function() end, '', 1) start() while true do pcall(spin) debug.sethook() end",
    "start() table.sort({3, 2, 1}, spin)",
    "start() return ('a'):rep(60):find(('a*'):rep(30) .. 'b')",
    "start() return ('a'):rep(60):gsub(('a-'):rep(30) .. 'b', '')",
    "start() return ('a'):rep(1e7):match('.*b')",
    "start() for _ in ('('):rep(1e7):gmatch('%b()') do end",
    "local a = ('a'):rep(1e6) local s = a:rep(20) start() while true do s:find(a .. 'b', 1, true) end",
    "start() return ('a'):rep(1e6):find('(a*)%1b')",
    "start() return ('a'):rep(1e6):find(('b*'):rep(1e6) .. 'c')",
    "local s = ('a'):rep(1e6) start() return s:gsub('', ('%0'):rep(1e6))",
    "start() return ('a'):gsub('.', spin)",
    "start() package.preload.spin = spin require('spin')",
    "start() return tostring(setmetatable({}, {__tostring = spin}))",
    "local t = setmetatable({}, {__lt = spin}) start() table.sort({t, t})",
    "local a, b, t = ('a'):rep(1e7), ('a'):rep(1e7 + 1), {} for i = 1, 1e5 do t[i] = i % 3 == 0 and a or b end "
    "start() table.sort(t) spin()",
    "start() debug.sethook(spin, 'c') type(1)",
    "start() debug.sethook(spin, 'r') type(1)",
    "start() debug.sethook(spin, '', 1) spin()",
    "local co = coroutine.create(spin) debug.sethook(co, spin, 'l') start() coroutine.resume(co)",
    /* These end by themselves, but only after a long time in which no jump goes backward. */
    "local t, f = emptied(), compile('local t = ... ' .. ('for k in next, t do end '):rep(5e3)) start() f(t)",
    "local t, f = emptied(), compile('local t = ... ' .. ('next(t) '):rep(1e5)) start() f(t)",
    "local f = compile('local a, b, x = ... ' .. ('x = a < b '):rep(1e5)) start() f(huge .. 'a', huge .. 'b')",
    "local f = compile('local a, x = ... ' .. ('x = a .. 1 '):rep(1e5)) start() f(huge)",
    "local f = compile('local a, x = ... ' .. ('x = a + 1 '):rep(1e5)) start() f((' '):rep(1e7) .. 1)",
    "local function f(n) if n == 0 then start() else f(n - 1) end return huge:upper() end f(15000)",
    "local s, t = (' '):rep(1e7) .. 65, {} for i = 1, 7000 do t[i] = s end start() string.char(unpack(t))",
    "local s, t = (' '):rep(1e7) .. 65, {} for i = 1, 7000 do t[i] = s end start() string.format(('%d'):rep(7000), unpack(t))",
#if LUA_VERSION_NUM >= 502
    "start() ::again:: goto again",
    "start() setmetatable({}, {__gc = spin}) collectgarbage() spin()",
    "local weak, first, keep = setmetatable({}, {__mode = 'k'}), {}, {} local key = first "
    "for i = 1, 1e5 do keep[i] = {} weak[key] = {keep[i]} key = keep[i] end "
    "key, keep = nil start() while first and weak do collectgarbage() end",
#endif
#if LUA_VERSION_NUM >= 503
    "local t = {} for i = 1, 1990 do t = setmetatable({}, {__index = t}) end start() table.unpack(t, 1, 9e5)",
    /* These run no Lua instruction at all. */
    "local t = endless(100, {__index = pcall, __call = table.unpack}) start() table.unpack(t)",
    "start() table.concat(setmetatable({}, {__index = rawlen}), '', 1, math.maxinteger)",
    "start() for _ in ipairs(setmetatable({}, {__index = rawequal})) do end",
    "start() table.move({}, 1, math.maxinteger - 1, 2)",
    "start() table.insert(endless(math.maxinteger - 1), 1, 0)",
    "start() table.remove(endless(math.maxinteger - 1), 1)",
    "start() table.sort(endless(0x7ffffff0, {__index = rawlen, __newindex = rawequal}))",
    "start() string.rep('', math.maxinteger) spin()",
#elif LUA_VERSION_NUM == 502
    "start() while true do table.insert(endless(0x7ffffff0), 1, 0) end",
    "start() while true do table.remove(endless(0x7ffffff0), 1) end",
    "start() table.sort(endless(0x7ffffff0), rawequal) spin()",
    "start() string.rep('', 2^31 - 1) spin()",
#else
    "start() getmetatable(newproxy(true)).__gc = spin collectgarbage() spin()",
    "start() while true do table.insert({}, -2^31 + 1, 0) end",
#endif
#if LUA_VERSION_NUM >= 504
    "getmetatable('').__close = string.upper "
    "local function f(n) local x <close> = huge if n == 0 then start() spin() end f(n - 1) end f(1e5)",
    "getmetatable('').__close = string.upper "
    "local function f(n) local x <close> = huge if n == 0 then start() else f(n - 1) end end f(1e5)",
    "local x <close> = setmetatable({}, {__close = spin}) start() spin()",
    "local x <close> = setmetatable({}, {__close = function() error('swallowed') end}) start() spin()",
    "local co = coroutine.create(function() local x <close> = setmetatable({}, {__close = spin}) coroutine.yield() end)"
    "coroutine.resume(co) start() coroutine.close(co)",
#endif
};

static const char helpers[] =
    "compile, unpack, huge = loadstring or load, unpack or table.unpack, ('a'):rep(1e7) "
    "function spin() while true do end end "
    "function emptied()"
    "  local t = {} for i = 1, 5e5 do t[-i] = 1 end for i = 1, 5e5 do t[-i] = nil end return t "
    "end "
    "function endless(length, class)"
    "  class = class or {} class.__len = function() return length end return setmetatable({}, class) "
    "end";

static sem_t started;
static lua_State *signalled;

static int start(lua_State *L) { return sem_post(&started); }

static void *interrupt_soon(void *L) {
  sem_wait(&started);
  usleep(10000);
  perigee_interrupt(L);
  return NULL;
}

static void check_stopped(const char *source, int as_coroutine) {
  lua_State *L = open_state();
  lua_register(L, "start", start);
  CHECK_LUA(L, helpers, "");
  lua_State *runner = as_coroutine ? lua_newthread(L) : L;
  CHECK_INT(load_source(runner, source), LUA_OK);

  fprintf(stderr, "%s\n", source);
  pthread_t watchdog;
  int results;
  pthread_create(&watchdog, NULL, interrupt_soon, L);
  int status = as_coroutine ? lua_resume(runner, L, 0, &results) : lua_pcall(L, 0, 0, 0);
  pthread_join(watchdog, NULL);
  CHECK_INT(status, LUA_ERRRUN);
  CHECK(strstr(describe(runner, lua_gettop(runner)), "interrupted"));

  /* It stays in force until it is cleared. */
  lua_sethook(L, NULL, 0, 0);
  CHECK(strstr(eval(L, "spin()"), "interrupted"));
  perigee_clear_interrupt(L);
  CHECK_LUA(L, "local n = 0 for i = 1, 100 do n = n + i end return n, pcall(string.find, 'ab', 'b+')",
            "5050, true, 2, 2");
  lua_close(L);
}

static void check_closing(void) {
  lua_State *L = open_state();
  CHECK_LUA(L,
            "local function spin() while true do end end "
            "if newproxy then keep = newproxy(true) getmetatable(keep).__gc = spin "
            "else keep = setmetatable({}, {__gc = spin}) end",
            "");
  perigee_interrupt(L);
  lua_close(L);
}

/* Library functions make no finalizers for an interrupted state, but files and the host's objects close. */
static void check_closing_natives(void) {
  lua_State *L = open_state();
  CHECK_LUA(L,
            "local scan = ('a'):rep(1e7):gmatch('%d') local callable = setmetatable({}, {__call = scan}) "
            "keep = {finalizable(note), io.open('unflushed', 'w')} keep[2]:write('text') "
            "for i = 3, 5e4 do keep[i] = finalizable(i % 2 == 0 and scan or callable) end",
            "");
  perigee_interrupt(L);
  lua_close(L);
  CHECK_NOTES("userdata");
  L = open_state();
  CHECK_LUA(L, "local file = io.open('unflushed') return file:read(), file:close() and os.remove('unflushed')", "text, true");
  lua_close(L);
}

static void interrupt_on_signal(int number) { perigee_interrupt(signalled); }

static void check_signal(void) {
  lua_State *L = signalled = open_state();
  CHECK_LUA(L, helpers, "");
  set_timer(interrupt_on_signal, 10000);
  CHECK(strstr(eval(L, "while true do pcall(coroutine.wrap(spin)) end"), "interrupted"));
  lua_close(L);
}

int main(void) {
  sem_init(&started, 0, 0);
  for (size_t i = 0; i < sizeof runaways / sizeof *runaways && !failures; i++) {
    check_stopped(runaways[i], 0);
    check_stopped(runaways[i], 1);
  }
  check_closing();
  check_closing_natives();
  check_signal();
  return finish();
}
