/* With binary chunks off, every way of loading refuses them, whatever mode it asks for.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <perigee.h>

#include "check.h"

static const char *const loaders[] = {
#if LUA_VERSION_NUM >= 502
    "return assert(load(chunk))()",
    "return assert(load(chunk, 'name', 'b'))()",
    "return assert(loadfile('saved.lua', 'bt'))()",
#else
    "return assert(loadstring(chunk))()",
#endif
    "local rest = chunk return assert(load(function() local piece = rest rest = nil return piece end))()",
    "return assert(loadfile('saved.lua'))()",
    "return dofile('saved.lua')",
    "package.loaded.saved = nil return (require 'saved')",
    "return coroutine.wrap(function() return dofile('saved.lua') end)()",
};

int main(void) {
  lua_State *L = open_state();
  CHECK_LUA(L,
            "chunk = string.dump(function() return 'ran' end) "
            "local file = io.open('saved.lua', 'wb') file:write(chunk) file:close()",
            "");
  size_t size;
  lua_getglobal(L, "chunk");
  const char *chunk = lua_tolstring(L, -1, &size);

  for (int allow = 0; allow <= 1; allow++) {
    perigee_allow_binary_chunks(L, allow);
    for (size_t i = 0; i < sizeof loaders / sizeof *loaders; i++) {
      if (allow) CHECK_LUA(L, loaders[i], "ran");
      else CHECK(strstr(eval(L, loaders[i]), "attempt to load a binary chunk"));
    }
    CHECK_INT(luaL_loadbuffer(L, chunk, size, "=chunk"), allow ? LUA_OK : LUA_ERRSYNTAX);
#if LUA_VERSION_NUM >= 505
    CHECK_INT(luaL_loadbufferx(L, chunk, size, "=chunk", "B"), allow ? LUA_OK : LUA_ERRSYNTAX);
#endif
    CHECK_INT(luaL_loadfile(L, "saved.lua"), allow ? LUA_OK : LUA_ERRSYNTAX);
  }
  lua_close(L);
  return finish();
}
