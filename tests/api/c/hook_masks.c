/* A hook sees the same events whatever else it watches, and a count hook every Nth instruction
   whatever its period, also if it yields. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static const char program[] =
    "local class = {}\n"
    "class.__index = function(_, key) return key end\n"
    "class.__newindex, class.__call, class.__concat = nothing, nothing, nothing\n"
    "class.__add = function(a) return a end\n"
    "class.__lt, class.__eq, class.__le = function() return true end, nothing, nothing\n"
    "local a, b = setmetatable({}, class), setmetatable({}, class)\n"
    "local function sum(...) local total = 0 for _, n in ipairs { ... } do total = total + n end return total end\n"
    "local function last(n) if n == 0 then return nothing(n) end\n"
    "  return last(n - 1) end\n"
    "for i = 1, 6 do\n"
    "  local t = { x = i, y = a.name, sum(i, 2, 3) }\n"
    "  a.field, a[i] = a + 1, a(t) for k in pairs(t) do t[k] = nil end\n"
    "  if a < b and a ~= b or a <= b then t = a .. b end\n"
    "  local n = 0 repeat n = n + 1 local kept = n t = function() return kept end until n > 2\n"
    "  while n > 0 do\n"
    "    n = n - math.max(1, #'a')\n"
    "  end\n"
    "  for _ in function(_, k) return not k or nil end do last(2) end\n"
    "  pcall(last, 1) pcall(error) select('#', string.byte('abc', 1, -1))\n"
#if LUA_VERSION_NUM >= 503
    "  t = (i | 2.0) + (i & 3)\n"
#endif
#if LUA_VERSION_NUM >= 502
    "  goto skip ::skip::\n"
#endif
#if LUA_VERSION_NUM >= 504
    "  class.__close = i % 2 == 0 and nothing or function() end\n"
    "  local first <close>, _ = a local second <close> = b\n"
    "  ;(function() local held <close> = a return i end)()\n"
#endif
#if LUA_VERSION_NUM >= 505
    "  ;(function(...rest) return rest[1], rest.n end)(i) ;(function(...rest) return rest, ... end)(i)\n"
#endif
    "end\n";

enum { MOST_EVENTS = 4000 };

typedef struct {
  int count, events[MOST_EVENTS], lines[MOST_EVENTS];
} Trace;

static Trace trace;
static int yields_from_hook;

static void record_event(lua_State *L, lua_Debug *record) {
  lua_getinfo(L, "l", record);
  if (trace.count == MOST_EVENTS) abort();
  trace.events[trace.count] = record->event;
  trace.lines[trace.count++] = record->currentline;
  if (yields_from_hook) lua_yield(L, 0);
}

static int nothing(lua_State *L) { return 0; }

static const Trace *run(lua_State *L, int mask, int period) {
  lua_State *co = new_coroutine(L, program);
  int status, results;
  trace.count = 0;
  lua_sethook(co, record_event, mask, period);
  while ((status = lua_resume(co, L, 0, &results)) == LUA_YIELD) {}
  CHECK_INT(status, LUA_OK);
  lua_pop(L, 1);
  return &trace;
}

static int mask_of(int event) { return event <= LUA_HOOKCOUNT ? 1 << event : SINCE_5_2(LUA_MASKCALL, LUA_MASKRET); }

/* The events that a hook with this mask and period should get, out of all. */
static const Trace *select_events(const Trace *all, int mask, int period) {
  static Trace wanted;
  wanted.count = 0;
  for (int i = 0, counted = 0; i < all->count; i++) {
    int event = all->events[i];
    if (!(mask & mask_of(event)) || (event == LUA_HOOKCOUNT && ++counted % period)) continue;
    wanted.events[wanted.count] = event;
    wanted.lines[wanted.count++] = all->lines[i];
  }
  return &wanted;
}

static int are_same(const Trace *got, const Trace *wanted) {
  size_t bytes = got->count * sizeof(int);
  return got->count == wanted->count && !memcmp(got->events, wanted->events, bytes) && !memcmp(got->lines, wanted->lines, bytes);
}

/* The hook of one thread neither sees another's instructions nor counts them. */
static void check_threads_apart(lua_State *L) {
  const char *source = "local other = coroutine.wrap(function() debug.sethook() for i = 1, ROUNDS do end end)\n"
                       "other() for i = 1, 100 do end";
  int counts[2];
  for (int round = 0; round < 2; round++) {
    lua_pushinteger(L, round ? 1000 : 1);
    lua_setglobal(L, "ROUNDS");
    trace.count = 0;
    lua_sethook(L, record_event, LUA_MASKCOUNT, 7);
    CHECK_LUA(L, source, "");
    lua_sethook(L, NULL, 0, 0);
    counts[round] = trace.count;
  }
  CHECK(counts[0] > 10 && counts[0] == counts[1]);
}

static void start_watching_lines(lua_State *L, lua_Debug *record) {
  if (record->event == LUA_HOOKCOUNT) lua_sethook(L, start_watching_lines, LUA_MASKLINE, 0);
  else note("%d", record->currentline);
}

/* A debugger polls with a count hook, and then pauses the script at its next line. */
static void check_lines_after_count(lua_State *L) {
  lua_sethook(L, start_watching_lines, LUA_MASKCOUNT, 8);
  CHECK_LUA(L, "local function f() end\nlocal a = 0 f() a = a + 1 a = a + 1 a = a + 1 a = a + 1 a = a + 1\nreturn a", "5");
  lua_sethook(L, NULL, 0, 0);
  CHECK_NOTES("3");
}

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "nothing", nothing);
  static Trace all;
  all = *run(L, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 1);
  CHECK(all.count > 1500);
  for (int mask = 1; mask < 16; mask++) {
    for (int period = 1; period <= (mask & LUA_MASKCOUNT ? 11 : 1); period++) {
      if (!are_same(run(L, mask, period), select_events(&all, mask, period))) note("%d/%d", mask, period);
    }
  }
  CHECK_NOTES("");
  check_threads_apart(L);
  check_lines_after_count(L);

  /* A slice of a script is as long as the period, whether or not the hook yields. */
  const char *loop = "local n = 0 for i = 1, 1000 do if i % 3 == 0 then n = n + i else n = n - 1 end end return n";
  for (int period = 2; period < 40; period += 5) {
    int counts[2], results;
    for (yields_from_hook = 0; yields_from_hook < 2; yields_from_hook++) {
      lua_State *co = new_coroutine(L, loop);
      trace.count = 0;
      lua_sethook(co, record_event, LUA_MASKCOUNT, period + 3);
      while (lua_resume(co, L, 0, &results) == LUA_YIELD) {}
      CHECK_INT(lua_tointeger(co, -1), 166166);
      counts[yields_from_hook] = trace.count;
      lua_pop(L, 1);
    }
    /* 5.1 counts the instruction again when it is resumed. */
    CHECK(counts[1] == counts[0] || LUA_VERSION_NUM == 501);
  }
  lua_close(L);
  return finish();
}
