/* Uses that no manual allows or forbids outright, which work in the reference and so occur in modules.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: a checked build refuses them */
#include "check.h"

static int object;

static int is_the_object(lua_State *L) {
  lua_pushboolean(L, luaL_checkudata(L, 1, "Thing") == &object);
  return 1;
}

static void light_userdata_as_objects(lua_State *L) {
  lua_register(L, "is_the_object", is_the_object);
  lua_pushlightuserdata(L, &object);
  luaL_newmetatable(L, "Thing");
  lua_setmetatable(L, -2);
  lua_setglobal(L, "thing");
  CHECK_LUA(L, "return is_the_object(thing)", "true");
}

static int pops_absent_argument(lua_State *L) {
  lua_pop(L, 1);
  lua_pushliteral(L, "result");
  return 1;
}

static int returns_more_than_it_has(lua_State *L) { return 1; }

static void sloppy_results(lua_State *L) {
  lua_register(L, "pops", pops_absent_argument);
  lua_register(L, "overcounts", returns_more_than_it_has);
  CHECK_LUA(L, "local result = pops() return result, pcall(pops)", "result, true, result");
  CHECK_LUA(L, "return overcounts() == overcounts", "true");
}

static char name[] = "=first";

static const char *read_and_rename(lua_State *L, void *calls, size_t *size) {
  if (++*(int *)calls == 2) strcpy(name, "=other");
  *size = 6;
  return *(int *)calls < 3 ? "x = 1 " : NULL;
}

static void name_reused_by_reader(lua_State *L) {
  int calls = 0;
  lua_Debug function;
  CHECK_INT(lua_load(L, read_and_rename, &calls, name, NULL), LUA_OK);
  lua_getinfo(L, ">S", &function);
  CHECK_STR(function.source, "=first");
}

int main(void) {
  lua_State *L = open_state();
  light_userdata_as_objects(L);
  sloppy_results(L);
  name_reused_by_reader(L);
  lua_close(L);
  return finish();
}
