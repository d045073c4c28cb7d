/* A C module may own both the text of an external string and the function that releases it. So
   lua_close releases its strings before it unloads the module.
   contract-module: strings
   contract-abi: 5.5 */
#ifdef MODULE
#include <lauxlib.h>

static void *release(void *count, void *text, size_t old_size, size_t new_size) {
  *(int *)count += ((char *)text)[old_size - 2] == '.';
  return NULL;
}

static int make(lua_State *L) {
  static const char text[] = "A text of the module's own, which is too long to be a short string.";
  size_t length = luaL_optinteger(L, 1, sizeof text - 1);
  lua_getglobal(L, "released");
  lua_pushexternalstring(L, &text[sizeof text - 1 - length], length, release, lua_touserdata(L, -1));
  return 1;
}

int luaopen_strings(lua_State *L) { return lua_pushcfunction(L, make), 1; }

#else
#include "check.h"

int main(void) {
  for (int is_generational = 0; is_generational < 2; is_generational++) {
    int released = 0;
    lua_State *L = open_state();
    if (is_generational) lua_gc(L, LUA_GCGEN);
    lua_pushlightuserdata(L, &released);
    lua_setglobal(L, "released");
    CHECK_LUA(L,
              "early = finalizable(function() note(make(7)) end) "
              "package.cpath = './?.so;./?.dll' make = require 'strings' "
              "kept = {} for i = 1, 1000 do kept[i] = make(i < 40 and i + 1 or 41 + i % 20) "
              "if i == 500 then collectgarbage() end end "
              "kept[make()] = true",
              "");
    CHECK_INT(released, 0);
    lua_close(L);
    /* Even a finalizer that is older than the module can still call it. */
    CHECK_NOTES("string.");
    CHECK_INT(released, 1002);
    CHECK(has_unloaded("./strings"));
  }
  return finish();
}
#endif
