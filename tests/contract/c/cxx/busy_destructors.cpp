// A destructor may make protected calls while an error or a yield passes it, and they may fail.
// contract-abi: 5.5 5.4 5.3 5.2 5.1
#include "check.h"

namespace {

struct Cleanup {
  lua_State *L;
  const char *source;
  ~Cleanup() { eval(L, source); }
};

int raise_error(lua_State *L) {
  Cleanup cleanup{L, lua_tostring(L, 1)};
  return luaL_error(L, "raised");
}

int yield(lua_State *L) {
  Cleanup cleanup{L, lua_tostring(L, 1)};
  return lua_yield(L, 1);
}

}  // namespace

int main() {
  const char *const cleanups[] = {"return", "error()", "pcall(error)", "not Lua"};
  lua_State *L = open_state();
  lua_register(L, "yield", yield);
  for (const char *source : cleanups) {
    lua_pushcfunction(L, raise_error);
    lua_pushstring(L, source);
    CHECK_INT(lua_pcall(L, 1, 0, 0), LUA_ERRRUN);
    CHECK_STACK(L, "raised");
    lua_pop(L, 1);
#if LUA_VERSION_NUM >= 502
    lua_pushstring(L, source);
    lua_setglobal(L, "source");
    CHECK_LUA(L, "local f = coroutine.wrap(function() yield(source) return 'ended' end) return f() == source, f()",
              "true, ended");
#endif
  }
  lua_close(L);
  return finish();
}
