/* misuse NAME: breaks one rule of the API. tests/misuse.rs has the message that each must get. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <string.h>

#define CASE(label, ...) \
  if (strcmp(name, label) == 0) { __VA_ARGS__; }

static int nothing(lua_State *L) { return L == NULL; }

static int write_missing_upvalue(lua_State *L) {
  lua_pushnil(L);
  lua_replace(L, lua_upvalueindex(1));
  return 0;
}

/* Each case starts with a number and a table on the stack. */
static void misuse(lua_State *L, const char *name) {
  static const luaL_Reg functions[] = {{NULL, NULL}};
  static double other_lua[64];
  lua_State *foreign = (lua_State *)&other_lua[8];
  luaL_Buffer buffer;

  CASE("zero_index", lua_type(L, 0));
  CASE("below_the_stack", lua_toboolean(L, -3));
  CASE("beyond_the_reserve", lua_isstring(L, 500));
  CASE("beyond_the_pseudo_indices", lua_pushvalue(L, lua_upvalueindex(300)));
  CASE("above_the_top", lua_setmetatable(L, 5));
  CASE("missing_upvalue", lua_pushcfunction(L, write_missing_upvalue), lua_call(L, 0, 0));
  CASE("pseudo_index_for_a_slot", lua_insert(L, LUA_REGISTRYINDEX));
  CASE("absent_handler", lua_pcall(L, 0, 0, 7));

  CASE("pop_too_many", lua_pop(L, 3));
  CASE("too_few_arguments", lua_call(L, 2, 0));
  CASE("too_few_upvalues", lua_pushcclosure(L, nothing, 3));
  CASE("negative_count", lua_concat(L, -1));

  CASE("push_too_many", for (int i = 0; i < 100; i++) lua_pushinteger(L, i));
  CASE("push_past_a_reserve", lua_checkstack(L, 100); for (int i = 0; i <= 100; i++) lua_pushnil(L));
  CASE("format_too_many", for (int i = 0; i < 100; i++) lua_pushfstring(L, "%d", i));
  CASE("results_do_not_fit", lua_call(L, 0, 100));
  CASE("top_too_high", lua_settop(L, 100));

  CASE("not_a_table", lua_rawget(L, 1));
  CASE("not_a_metatable", lua_pushliteral(L, "text"), lua_setmetatable(L, 2));
  CASE("not_a_function", lua_Debug record; lua_getinfo(L, ">S", &record));

  CASE("unrelated_states", lua_xmove(L, luaL_newstate(), 1));
  CASE("full_receiver", lua_State *co = lua_newthread(L); lua_settop(co, LUA_MINSTACK); lua_xmove(L, co, 1));
  CASE("too_many_upvalues", lua_pushcclosure(L, nothing, 256));
  CASE("buffer_disturbed", luaL_buffinit(L, &buffer);
       for (int i = 0; i < 10000; i++) luaL_addchar(&buffer, 'x');
       lua_pushnil(L); luaL_pushresult(&buffer));

  CASE("foreign_createtable", lua_createtable(foreign, 0, 0));
  CASE("foreign_newmetatable", luaL_newmetatable(foreign, "name"));
  CASE("foreign_pushcclosure", lua_pushcfunction(foreign, nothing));
#if LUA_VERSION_NUM == 501
  CASE("foreign_library", luaL_register(foreign, "name", functions));
#else
  CASE("foreign_library", luaL_newlib(foreign, functions));
#endif
}

int main(int argc, char **argv) {
  lua_State *L = luaL_newstate();
  lua_pushinteger(L, 1);
  lua_newtable(L);
  misuse(L, argv[argc - 1]);
  return 0;
}
