/* Moving values on and between stacks. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static void fill(lua_State *L, int count) {
  lua_settop(L, 0);
  for (int i = 1; i <= count; i++) lua_pushinteger(L, i);
}

static int swap_upvalue(lua_State *L) {
  CHECK_INT(lua_type(L, lua_upvalueindex(2)), LUA_TNONE);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_replace(L, lua_upvalueindex(1));
  return 1;
}

static int reserve_too_much(lua_State *L) {
  luaL_checkstack(L, 2000000, "for the test");
  return 0;
}

int main(void) {
  lua_State *L = open_state();
  fill(L, 3);
  lua_settop(L, 5);
  CHECK_STACK(L, "1, 2, 3, nil, nil");
  lua_settop(L, -4);
  CHECK_INT(lua_gettop(L), 2);
  CHECK_INT(lua_type(L, 3), LUA_TNONE);

  fill(L, 4);
  lua_insert(L, 2);
  CHECK_STACK(L, "1, 4, 2, 3");
  lua_remove(L, -4);
  CHECK_STACK(L, "4, 2, 3");
  lua_replace(L, 1);
  lua_pushvalue(L, -2);
  CHECK_STACK(L, "3, 2, 3");

#if LUA_VERSION_NUM >= 502
  fill(L, 5);
  CHECK_INT(lua_absindex(L, -2), 4);
  CHECK_INT(lua_absindex(L, LUA_REGISTRYINDEX), LUA_REGISTRYINDEX);
#if LUA_VERSION_NUM >= 503
  lua_rotate(L, 2, 2);
  CHECK_STACK(L, "1, 4, 5, 2, 3");
  lua_rotate(L, -5, -3);
  CHECK_STACK(L, "2, 3, 1, 4, 5");
  lua_rotate(L, 1, 0);
  lua_rotate(L, 1, 5);
#endif
  lua_copy(L, -1, 2);
  CHECK_STACK(L, SINCE_5_3("2, 5, 1, 4, 5", "1, 5, 3, 4, 5"));
#endif

  fill(L, 1);
  lua_State *other = lua_newthread(L);
  lua_pushliteral(L, "a");
  lua_pushliteral(L, "b");
  lua_xmove(L, other, 2);
  lua_xmove(other, other, 2);
  lua_xmove(other, L, 0);
  CHECK_STACK(L, "1, thread");
  CHECK_STACK(other, "a, b");

  CHECK(lua_checkstack(L, 5000));
  fill(L, 5000);
  CHECK_INT(lua_tointeger(L, 4321), 4321);
  CHECK(!lua_checkstack(L, 2000000));
  CHECK(!lua_checkstack(L, 0x7fffffff));
  lua_settop(L, 0);
  lua_register(L, "reserve", reserve_too_much);
  CHECK_LUA(L, "reserve()", "error: src:1: stack overflow (for the test)");

  lua_pushliteral(L, "first");
  lua_pushcclosure(L, swap_upvalue, 1);
  lua_setglobal(L, "swap");
  CHECK_LUA(L, "local a = swap({'second'}) collectgarbage() return a, swap(3)[1]", "first, second");

#if LUA_VERSION_NUM >= 504
  lua_getglobal(L, "closer");
  lua_pushliteral(L, "x");
  lua_call(L, 1, 1);
  lua_toclose(L, 1);
  lua_pushvalue(L, 1);
  lua_toclose(L, 2);
  lua_closeslot(L, 2);
  CHECK_STACK(L, "table, nil");
  CHECK_NOTES("x");
  lua_settop(L, 0);
  CHECK_NOTES("x");
#endif
  lua_close(L);
  return finish();
}
