/* The smallest host: it runs one script, which finds mytestlib.so through package.cpath. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);

  int failed = luaL_dofile(L, "student.lua");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));

  lua_close(L); /* Runs the finalizers of the students that are left. */
  return failed;
}
