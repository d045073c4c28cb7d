/* The standard libraries are ordinary tables, so a Lua 5.1 host can add to them. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

static int clamp(lua_State *L) {
  lua_Number value = luaL_checknumber(L, 1);
  lua_Number low = luaL_checknumber(L, 2);
  lua_Number high = luaL_checknumber(L, 3);
  luaL_argcheck(L, low <= high, 3, "the interval is empty");
  lua_pushnumber(L, value < low ? low : value > high ? high : value);
  return 1;
}

static int exists(lua_State *L) {
  FILE *file = fopen(luaL_checkstring(L, 1), "r");
  lua_pushboolean(L, file != NULL);
  if (file != NULL) fclose(file);
  return 1;
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);

  /* luaL_register adds to a library that already exists... */
  static const luaL_Reg more_math[] = {{"clamp", clamp}, {NULL, NULL}};
  luaL_register(L, LUA_MATHLIBNAME, more_math);
  lua_pop(L, 1);

  /* ...and so does setting a field. */
  lua_getfield(L, LUA_GLOBALSINDEX, LUA_OSLIBNAME);
  lua_pushcfunction(L, exists);
  lua_setfield(L, -2, "exists");
  lua_pop(L, 1);

  int failed = luaL_dostring(L, "print(math.clamp(15, 0, 10), math.floor(math.clamp(2.5, 0, 10)))\n"
                                "print(os.exists 'main.c', os.exists 'absent', type(os.time))");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
