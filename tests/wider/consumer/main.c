/* A host that refuses to run on any Lua but Perigee, or with any other's headers. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <perigee.h>
#include <stdio.h>
#include <string.h>

extern const char lua_ident[];

int main(int argc, char **argv) {
  if (argc != 2 || strstr(lua_ident, "Perigee") == NULL) {
    fprintf(stderr, "running on %s\n", lua_ident);
    return 1;
  }
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  int failed = luaL_dostring(L, "assert(_VERSION == '" LUA_VERSION "')") || luaL_dofile(L, argv[1]);
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
