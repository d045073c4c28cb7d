/* Creating states, their allocator and collector, and opening libraries one by one.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: it counts on the collector being stopped */
#include "ledger.h"

static int panic(lua_State *L) { return 0; }

static void *forward(void *data, void *block, size_t old_size, size_t new_size) {
  return ledger_alloc(data, block, old_size, new_size);
}

/* Calls each opener itself, as a host's own luaL_openlibs may. */
#define OPENER(name) \
  static int open_##name(lua_State *L) { return luaopen_##name(L); }
#define CHECK_OPENS(name, function) check_opens(L, open_##name, #name, function)
OPENER(base) OPENER(debug) OPENER(io) OPENER(math) OPENER(os) OPENER(package) OPENER(string) OPENER(table)
#if LUA_VERSION_NUM >= 502
OPENER(coroutine)
#endif
#if LUA_VERSION_NUM >= 503
OPENER(utf8)
#endif
#if LUA_VERSION_NUM == 502 || LUA_VERSION_NUM == 503
OPENER(bit32)
#endif

static void check_opens(lua_State *L, lua_CFunction opener, const char *name, const char *function) {
  lua_pushcfunction(L, opener);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
  lua_getfield(L, -1, function);
  CHECK_STACK(L, "table, function");
  lua_settop(L, 0);
}

static void libraries(lua_State *L) {
  CHECK_OPENS(base, "print"), CHECK_OPENS(debug, "getinfo"), CHECK_OPENS(io, "open");
  CHECK_OPENS(math, "floor"), CHECK_OPENS(os, "time"), CHECK_OPENS(package, "loadlib");
  CHECK_OPENS(string, "rep"), CHECK_OPENS(table, "sort");
#if LUA_VERSION_NUM >= 502
  CHECK_OPENS(coroutine, "wrap");
#endif
#if LUA_VERSION_NUM >= 503
  CHECK_OPENS(utf8, "char");
#endif
#if LUA_VERSION_NUM == 502 || LUA_VERSION_NUM == 503
  CHECK_OPENS(bit32, "band");
#endif
}

static void collector(lua_State *L, const Ledger *ledger) {
  lua_gc(L, LUA_GCSTOP, 0);
  size_t before = gc_bytes(L);
  CHECK_LUA(L, "for i = 1, 10000 do local garbage = {} end", "");
  CHECK(gc_bytes(L) > before + 200000);
  CHECK_INT(gc_bytes(L), ledger->bytes);
#if LUA_VERSION_NUM >= 502
  CHECK_INT(lua_gc(L, LUA_GCISRUNNING, 0), 0);
#endif
  lua_gc(L, LUA_GCRESTART, 0);
  CHECK_INT(lua_gc(L, LUA_GCCOLLECT, 0), 0);
  CHECK(gc_bytes(L) < before + 10000);
#if LUA_VERSION_NUM >= 505
  /* However large it is, a step does no more than the multiplier allows. */
  int multiplier = set_step_multiplier(L, 0);
  CHECK_INT(step_by_kib(L, 100000), 1);
  set_step_multiplier(L, multiplier);
#else
  CHECK_INT(step_by_kib(L, 100000), 1);
#endif
  CHECK_INT(set_pause(L, 160), SINCE_5_5(250, 200));
  set_step_multiplier(L, 400);
  CHECK_INT(set_step_multiplier(L, 200), 400);
  CHECK_INT(lua_gc(L, 99, 0), -1);
#if LUA_VERSION_NUM >= 505
  CHECK_INT(lua_gc(L, LUA_GCGEN), LUA_GCINC);
  CHECK_INT(lua_gc(L, LUA_GCINC), LUA_GCGEN);
#elif LUA_VERSION_NUM == 504
  CHECK_INT(lua_gc(L, LUA_GCGEN, 0, 0), LUA_GCINC);
  CHECK_INT(lua_gc(L, LUA_GCINC, 240, 0, 0), LUA_GCGEN);
  CHECK_INT(lua_gc(L, LUA_GCSETPAUSE, 200), 240);
#endif
}

#if LUA_VERSION_NUM == 502
static int check_version(lua_State *L) {
  luaL_checkversion_(L, lua_tonumber(L, 1));
  return 0;
}

static void versions(lua_State *L) {
  luaL_checkversion(L);
  CHECK(strncmp(ON_WINDOWS(find_export("lua_ident"), lua_ident), "$LuaVersion: " LUA_VERSION, 20) == 0);
  lua_register(L, "check", check_version);
  CHECK_LUA(L, "check(503)", "error: src:1: version mismatch: app. needs 503, Lua core provides 502");
  CHECK(*lua_version(L) == 502 && lua_version(NULL) == lua_version(L));
}
#elif LUA_VERSION_NUM >= 503
static int check_version(lua_State *L) {
  luaL_checkversion_(L, lua_tonumber(L, 1), (size_t)luaL_optinteger(L, 2, LUAL_NUMSIZES));
  return 0;
}

static void versions(lua_State *L) {
  luaL_checkversion(L);
  CHECK(strncmp(ON_WINDOWS(find_export("lua_ident"), lua_ident), "$LuaVersion: " LUA_VERSION, 20) == 0);
  lua_register(L, "check", check_version);
  CHECK_LUA(L, "check(502)", "error: src:1: version mismatch: app. needs 502.0, Lua core provides 50" LUA_VERSION_MINOR ".0");
  CHECK_LUA(L, "check(502, 1)", "error: src:1: core and library have incompatible numeric types");
#if LUA_VERSION_NUM == 503
  CHECK(*lua_version(L) == 503 && lua_version(NULL) == lua_version(L));
#else
  CHECK(lua_version(L) == LUA_VERSION_NUM && lua_version(NULL) == LUA_VERSION_NUM);
#endif
#if LUA_VERSION_NUM == 504
  CHECK_INT(lua_setcstacklimit(L, 1000), 200);
#endif
}
#endif

#if LUA_VERSION_NUM >= 504
static void on_warning(void *data, const char *piece, int to_be_continued) {
  note("%s:%s:%d", (const char *)data, piece, to_be_continued);
}
#endif

int main(void) {
  Ledger ledger = {0};
  void *data = NULL;
  lua_State *L = lua_newstate(ledger_alloc, &ledger);
  CHECK(lua_atpanic(L, panic) == NULL && lua_atpanic(L, NULL) == panic);
  CHECK(lua_getallocf(L, &data) == ledger_alloc && data == &ledger);
  lua_setallocf(L, forward, &ledger);
  CHECK(lua_getallocf(L, NULL) == forward);

  libraries(L);
  collector(L, &ledger);
#if LUA_VERSION_NUM >= 502
  versions(L);
#endif
#if LUA_VERSION_NUM >= 504
  lua_warning(L, "unheard", 0);
  lua_setwarnf(L, on_warning, "host");
  lua_warning(L, "heard", 1);
  CHECK_NOTES("host:heard:1");
#endif
  /* Any thread of a state closes the whole of it. */
  lua_close(lua_newthread(L));
  CHECK(ledger_settled(&ledger));

  ledger.limit = 1;
  CHECK(lua_newstate(ledger_alloc, &ledger) == NULL);
  return finish();
}
