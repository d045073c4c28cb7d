/* A host gives a script values, a table, C functions, and a C function with a memory. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

/* A C function finds its arguments at 1, 2, ..., pushes its results and says how many they are. */
static int sum_and_mean(lua_State *L) {
  int count = lua_gettop(L);
  luaL_argcheck(L, count > 0, 1, "at least one number expected");
  lua_Number sum = 0;
  for (int i = 1; i <= count; i++) sum += luaL_checknumber(L, i);
  lua_pushnumber(L, sum);
  lua_pushnumber(L, sum / count);
  return 2;
}

/* A closure: its upvalues, a prefix and a count, last from one call to the next. */
static int next_ticket(lua_State *L) {
  lua_Integer number = lua_tointeger(L, lua_upvalueindex(2)) + 1;
  lua_pushinteger(L, number);
  lua_replace(L, lua_upvalueindex(2));
  lua_pushfstring(L, "%s-%d", lua_tostring(L, lua_upvalueindex(1)), (int)number);
  return 1;
}

/* Each call makes a closure with upvalues of its own, taken from the top of the stack. */
static int new_dispenser(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_ticket, 2);
  return 1;
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);

  lua_pushstring(L, "harbour");
  lua_setglobal(L, "level");
  lua_pushinteger(L, 3);
  lua_setglobal(L, "lives");

  /* player = { name = "Ada", "rope", "lamp" }. Each setter pops the value and leaves the table. */
  lua_newtable(L);
  lua_pushstring(L, "Ada");
  lua_setfield(L, -2, "name");
  lua_pushstring(L, "rope");
  lua_rawseti(L, -2, 1);
  lua_pushstring(L, "lamp");
  lua_rawseti(L, -2, 2);
  lua_setglobal(L, "player");

  lua_register(L, "sum_and_mean", sum_and_mean);
  lua_register(L, "new_dispenser", new_dispenser);

  int failed = luaL_dofile(L, "script.lua");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
