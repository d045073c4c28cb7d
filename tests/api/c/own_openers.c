/* A host's own luaopen_os takes the place of the library's, inside luaL_openlibs too.
   contract-systems: glibc musl (nothing replaces a function inside a DLL)
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

int luaopen_os(lua_State *L) {
  note("own %s", lua_tostring(L, 1));
  lua_newtable(L);
  return 1;
}

int main(void) {
  lua_State *L = open_state();
  CHECK_NOTES("own os");
  CHECK_LUA(L, "return os and os.exit, type(io.open)", "nil, function");
  lua_close(L);
  return finish();
}
