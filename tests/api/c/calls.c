/* Calls, errors and coroutines. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static int raise_argument(lua_State *L) { return lua_error(L); }

static int raise_formatted(lua_State *L) { return luaL_error(L, "%s %d", "100%", 3); }

static int position(lua_State *L) {
  luaL_where(L, (int)lua_tointeger(L, 1));
  return 1;
}

static int yield_arguments(lua_State *L) { return lua_yield(L, lua_gettop(L)); }

static void calls(lua_State *L) {
  load_source(L, "return 'a', ...");
  lua_pushvalue(L, 1);
  lua_call(L, 0, 2);
  CHECK_STACK(L, "function, a, nil");
  lua_call(L, 2, LUA_MULTRET);
  CHECK_STACK(L, "a, a, nil");
  lua_settop(L, 0);

  load_source(L, "return 'handled ' .. ...");
  lua_pushcfunction(L, raise_argument);
  lua_pushliteral(L, "oops");
  CHECK_INT(lua_pcall(L, 1, 3, -3), LUA_ERRRUN);
  CHECK_STACK(L, "function, handled oops");
  lua_settop(L, 0);

  lua_pushcfunction(L, raise_argument);
  lua_pushvalue(L, 1);
  lua_pushliteral(L, "oops");
  CHECK_INT(lua_pcall(L, 1, 0, 1), LUA_ERRERR);
  lua_settop(L, 0);

  lua_register(L, "raise", raise_formatted);
  lua_register(L, "position", position);
  CHECK_LUA(L, "\nraise()", "error: src:2: 100% 3");
  CHECK_LUA(L, "local a, b, c = position(0), position(1), position(9) return a, b, c", ", src:1: , ");

#if LUA_VERSION_NUM == 501
  CHECK_INT(lua_cpcall(L, raise_argument, &failures), LUA_ERRRUN);
  CHECK(lua_gettop(L) == 1 && lua_touserdata(L, 1) == &failures);
  CHECK_INT(lua_cpcall(L, position, NULL), 0);
  CHECK_INT(lua_gettop(L), 1);
  lua_settop(L, 0);
#endif
}

static void coroutines(lua_State *L) {
  int results;
  lua_register(L, "pause", yield_arguments);
  lua_State *co = new_coroutine(L, "local got = pause(..., 'more') pause() error(got, 0)");
  CHECK_INT(lua_pushthread(co), 0);
  lua_pop(co, 1);
  CHECK_INT(lua_status(co), LUA_OK);

  lua_pushliteral(co, "first");
  CHECK_INT(lua_resume(co, L, 1, &results), LUA_YIELD);
  CHECK_INT(results, 2);
  CHECK_STACK(co, "first, more");
  CHECK_INT(lua_status(co), LUA_YIELD);

  lua_pop(co, 2);
  lua_pushliteral(co, "second");
  CHECK_INT(lua_resume(co, NULL, 1, &results), LUA_YIELD);
  CHECK_INT(results, 0);
  CHECK_INT(lua_resume(co, L, 0, &results), LUA_ERRRUN);
  CHECK_STR(lua_tostring(co, -1), "second");
  CHECK_INT(lua_status(co), LUA_ERRRUN);

#if LUA_VERSION_NUM >= 502
#if LUA_VERSION_NUM >= 503
  CHECK(!lua_isyieldable(L));
#endif
  luaL_traceback(L, co, "why", 0);
  CHECK_STR(lua_tostring(L, -1),
            "why\nstack traceback:\n\t[C]: in " SINCE_5_5("global", "function") " 'error'\n\tsrc:1: in main chunk");
#endif
#if LUA_VERSION_NUM >= 504
  CHECK_INT(lua_resetthread(co), LUA_ERRRUN);
  CHECK_INT(lua_status(co), LUA_OK);
#endif
#if LUA_VERSION_RELEASE_NUM >= 50406
  CHECK_INT(lua_closethread(co, L), LUA_OK);
  CHECK_INT(lua_gettop(co), 0);
#endif
  lua_settop(L, 0);
}

int main(void) {
  lua_State *L = open_state();
  calls(L);
  coroutines(L);
  lua_close(L);
  return finish();
}
