/* tolua FILE ROW: calls a row with the bindings that tolua++ made from world.pkg. */
#define _GNU_SOURCE
#include "../../support.h"

int tolua_world_open(lua_State *L);

int main(int argc, char **argv) {
  report_library();
  if (argc != 3) die("usage: tolua FILE ROW");
  lua_State *L = with_libs(luaL_newstate());
  tolua_world_open(L);
  check(L, luaL_loadfile(L, argv[1]));
  check(L, lua_pcall(L, 0, 1, 0));
  lua_getfield(L, -1, argv[2]);
  check(L, lua_pcall(L, 0, 1, 0));
  printf("%.17g\n", (double)lua_tonumber(L, -1));
  lua_close(L);
  return EXIT_SUCCESS;
}
