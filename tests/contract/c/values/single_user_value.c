/* Before 5.4 a userdata has one associated value: a user value, or an environment in 5.1. It
   keeps its contents alive when stored into an object that the collector already visited.
   contract-abi: 5.3 5.2 5.1 */
#include "ledger.h"

#if LUA_VERSION_NUM == 501
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv
#endif

enum { COUNT = 300 };

int main(void) {
  Ledger ledger = {0};
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  luaL_checkstack(L, COUNT + 10, NULL);
  for (int i = 1; i <= COUNT; i++) lua_newuserdata(L, 8);
  lua_getuservalue(L, 1);
  CHECK(SINCE_5_2(lua_isnil(L, -1), lua_rawequal(L, -1, LUA_GLOBALSINDEX)));
  lua_pop(L, 1);

  for (int i = 1; i <= COUNT; i++) {
    lua_newtable(L);
    lua_pushfstring(L, "value %d", i);
    lua_rawseti(L, -2, 1);
    lua_setuservalue(L, i);
    lua_gc(L, LUA_GCSTEP, 0);
  }
  lua_gc(L, LUA_GCCOLLECT);
  for (int i = 1; i <= COUNT; i++) {
    char want[40];
    snprintf(want, sizeof want, "value %d", i);
    lua_getuservalue(L, i);
    lua_rawgeti(L, -1, 1);
    CHECK_STR(lua_tostring(L, -1), want);
    lua_pop(L, 2);
  }
  lua_setglobal(L, "u");
  CHECK_LUA(L, "return (debug.getuservalue or debug.getfenv)(u)[1]", "value 300");
  lua_close(L);
  CHECK(ledger_settled(&ledger));
  return finish();
}
