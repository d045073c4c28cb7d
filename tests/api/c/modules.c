/* Registering functions, references, and the results of system calls. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <errno.h>

#include "check.h"

static int upvalues(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, lua_upvalueindex(2));
  return 2;
}

static const luaL_Reg functions[] = {{"first", upvalues}, {"second", upvalues}, {NULL, NULL}};

static void references(lua_State *L) {
  lua_newtable(L);
  lua_pushnil(L);
  CHECK_INT(luaL_ref(L, -2), LUA_REFNIL);
  lua_pushliteral(L, "a");
  int a = luaL_ref(L, -2);
  lua_pushliteral(L, "b");
  int b = luaL_ref(L, 1);
  luaL_unref(L, -1, a);
  luaL_unref(L, 1, LUA_NOREF);
  luaL_unref(L, 1, LUA_REFNIL);
  lua_pushliteral(L, "c");
  CHECK_INT(luaL_ref(L, 1), a);
  lua_rawgeti(L, 1, a);
  lua_rawgeti(L, 1, b);
  CHECK_STACK(L, "table, c, b");
  lua_settop(L, 0);
}

#if LUA_VERSION_NUM >= 502
static int open_sample(lua_State *L) {
  note("opening %s", lua_tostring(L, 1));
  luaL_newlibtable(L, functions);
  lua_pushliteral(L, "up");
  lua_pushliteral(L, "values");
  luaL_setfuncs(L, functions, 2);
  return 1;
}

static void modules(lua_State *L) {
  luaL_requiref(L, "sample", open_sample, 0);
  CHECK_LUA(L, "return sample, require('sample').second()", "nil, up, values");
  luaL_requiref(L, "sample", open_sample, 1);
  CHECK_LUA(L, "return sample.first()", "up, values");
  CHECK_NOTES(IN_5_2("opening sample opening sample", "opening sample"));
  CHECK_INT(luaL_getsubtable(L, -1, "inner"), 0);
  CHECK_INT(luaL_getsubtable(L, -2, "inner"), 1);
  CHECK(lua_gettop(L) == 4 && lua_rawequal(L, 1, 2) == IN_5_2(0, 1) && lua_rawequal(L, 3, 4));
  lua_settop(L, 0);

  errno = ENOENT;
  CHECK_INT(luaL_fileresult(L, 0, "name"), 3);
  CHECK_INT(luaL_fileresult(L, 1, NULL), 1);
  errno = 0;
  CHECK_INT(luaL_execresult(L, ON_WINDOWS(3, 3 << 8)), 3);
  CHECK_STACK(L, "nil, name: No such file or directory, 2, true, nil, exit, 3");
}
#else
static int environment_field(lua_State *L) {
  lua_getfield(L, LUA_ENVIRONINDEX, "private");
  return 1;
}

/* Functions that a C function makes inherit its environment. */
static int open_private(lua_State *L) {
  luaL_dostring(L, "return {private = 'inherited'}");
  lua_replace(L, LUA_ENVIRONINDEX);
  lua_pushcfunction(L, environment_field);
  return 1;
}

static int register_over_a_number(lua_State *L) {
  luaL_register(L, "math.pi", functions);
  return 0;
}

static void modules(lua_State *L) {
  lua_pushliteral(L, "up");
  lua_pushliteral(L, "values");
  luaL_openlib(L, "outer.sample", functions, 2);
  CHECK_STACK(L, "table");
  CHECK_LUA(L, "return require('outer.sample') == outer.sample, outer.sample.second()", "true, up, values");
  luaL_register(L, NULL, functions);
  CHECK_LUA(L, "return outer.sample.first()", "nil, nil");
  CHECK(luaL_findtable(L, LUA_GLOBALSINDEX, "outer.sample", 0) == NULL && lua_rawequal(L, 1, 2));
  CHECK_STR(luaL_findtable(L, LUA_GLOBALSINDEX, "math.pi.deeper", 0), "pi.deeper");
  CHECK_INT(lua_gettop(L), 2);

  lua_register(L, "conflict", register_over_a_number);
  CHECK_LUA(L, "conflict()", "error: src:1: name conflict for module 'math.pi'");
  lua_register(L, "open_private", open_private);
  CHECK_LUA(L, "return open_private()()", "inherited");

  /* Each thread has its own table of globals. */
  lua_State *co = lua_newthread(L);
  luaL_dostring(co, "return {only = 'here'}");
  lua_replace(co, LUA_GLOBALSINDEX);
  CHECK_LUA(co, "return only, print", "here, nil");
  CHECK_LUA(L, "return only", "nil");
  lua_pushinteger(L, 1);
  lua_newtable(L);
  CHECK_INT(lua_setfenv(L, -2), 0);
  lua_getfenv(L, -1);
  CHECK(lua_isnil(L, -1));
}
#endif

int main(void) {
  lua_State *L = open_state();
  references(L);
  modules(L);
  lua_close(L);
  return finish();
}
