/* Activation records, locals, upvalues and hooks. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static int inspect(lua_State *L) {
  lua_Debug record;
  CHECK(!lua_getstack(L, -1, &record) || LUA_VERSION_NUM == 501);
  CHECK(!lua_getstack(L, 9, &record));
  CHECK(lua_getstack(L, 0, &record) && lua_getinfo(L, "nSl", &record));
  note("%s %s %s %s %d", record.namewhat, record.name, record.what, record.short_src, record.currentline);
  CHECK(lua_getstack(L, 1, &record) && lua_getinfo(L, "nSluf", &record));
  note("%s %s %s %s %d-%d at %d", record.namewhat, record.name, record.what, record.source,
       record.linedefined, record.lastlinedefined, record.currentline);
  CHECK(lua_isfunction(L, -1));
  CHECK_INT(lua_getinfo(L, "?", &record), 0);

  lua_settop(L, 0);
  CHECK_STR(lua_getlocal(L, &record, 1), "a");
  CHECK(lua_getlocal(L, &record, 50) == NULL);
  CHECK_STACK(L, "1");
  lua_pushliteral(L, "changed");
  CHECK_STR(lua_setlocal(L, &record, 2), "b");
  CHECK_STACK(L, "1");
  return 0;
}

static void functions(lua_State *L) {
  lua_Debug record;
  luaL_dostring(L, "local x, y = 1, 2\nreturn function(p)\nreturn x\nend, function() return y end");
  lua_pushvalue(L, 1);
  CHECK(lua_getinfo(L, ">uL", &record) && record.nups == 1);
  lua_rawgeti(L, -1, 3);
  lua_rawgeti(L, -2, 1);
  CHECK_STACK(L, "function, function, table, true, nil");
  lua_settop(L, 2);

  lua_pushinteger(L, 10);
  CHECK_STR(lua_setupvalue(L, 1, 1), "x");
  CHECK_STR(lua_getupvalue(L, 1, 1), "x");
  CHECK(lua_getupvalue(L, 1, 2) == NULL && lua_setupvalue(L, 1, 2) == NULL);
  lua_pushcclosure(L, inspect, 1);
  CHECK_STR(lua_getupvalue(L, 3, 1), "");
  CHECK_STACK(L, "function, function, function, 10");

#if LUA_VERSION_NUM >= 502
  CHECK(lua_upvalueid(L, 1, 1) != lua_upvalueid(L, 2, 1));
  lua_upvaluejoin(L, 1, 1, 2, 1);
  CHECK(lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  lua_settop(L, 1);
  CHECK_STR(lua_getlocal(L, NULL, 1), "p");
  CHECK(lua_getinfo(L, ">ut", &record) && record.nparams == 1 && !record.isvararg && !record.istailcall);
  CHECK_INT(lua_gettop(L), 0);
#endif
  lua_settop(L, 0);
}

static void on_event(lua_State *L, lua_Debug *record) {
  static const char *const events[] = {"call", "return", "line", "count", "tail"};
  lua_getinfo(L, "S", record);
  if (record->event == LUA_HOOKLINE) note("%d", record->currentline);
  else note("%s:%s", events[record->event], record->what);
}

static void hooks(lua_State *L) {
  CHECK(lua_gethook(L) == NULL && lua_gethookmask(L) == 0);
  load_source(L, "local t = type\nt(1)\nreturn");
  lua_sethook(L, on_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE, 5);
  lua_State *co = lua_newthread(L);
  CHECK(lua_gethook(co) == on_event && lua_gethookmask(co) == 7 && lua_gethookcount(co) == 5);
  lua_pop(L, 1);
  lua_call(L, 0, 0);
  CHECK_NOTES("call:main 1 2 call:C return:C 3 return:main");
  lua_sethook(L, on_event, 0, 0);
  CHECK(lua_gethook(L) == NULL);
}

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "inspect", inspect);
  CHECK_LUA(L, "local function f(a)\nlocal b = 2\ninspect()\nreturn b\nend\nreturn (f(1))", "changed");
  CHECK_NOTES("global inspect C [C] -1 local f Lua =src 1-5 at 3");
  functions(L);
  hooks(L);
  lua_close(L);
  return finish();
}
