/* Lua's operators, applied from C. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

#if LUA_VERSION_NUM >= 502
#ifndef lua_equal
#define lua_equal(L, left, right) lua_compare(L, left, right, LUA_OPEQ)
#define lua_lessthan(L, left, right) lua_compare(L, left, right, LUA_OPLT)
#endif

static int arith(lua_State *L) {
  lua_arith(L, (int)lua_tointeger(L, 1));
  return lua_gettop(L) - 1;
}

static int length(lua_State *L) {
  lua_len(L, 1);
  lua_pushinteger(L, luaL_len(L, -2));
  return 2;
}
#endif

static int concat(lua_State *L) {
  lua_concat(L, lua_gettop(L));
  return lua_gettop(L);
}

static int compare(lua_State *L) {
  int raw = lua_rawequal(L, 1, 2), equal = lua_equal(L, 1, 2), less = lua_lessthan(L, 1, 2);
  lua_pushfstring(L, "%d%d%d", raw, equal, less);
  return 1;
}

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "concat", concat);
  lua_register(L, "compare", compare);
  CHECK_LUA(L, "return concat(), concat(1), concat('a', 1, 2.5)", ", 1, a12.5");
  CHECK_LUA(L, "return type(concat(1))", "number");
  CHECK_LUA(L, "concat('a', {})", "error: attempt to concatenate a table value");

  CHECK_LUA(L, "return compare(1, 1), compare(1, 2), compare('b', 'a'), compare(nil)", "110, 001, 000, 000");
  CHECK_LUA(L,
            "local yes = function() return 1 end local class = {__eq = yes, __lt = yes} "
            "return compare(setmetatable({}, class), setmetatable({}, class))",
            "011");
  CHECK_LUA(L, "compare(1, 'a')", "error: attempt to compare number with string");

#if LUA_VERSION_NUM >= 502
  lua_register(L, "arith", arith);
  lua_register(L, "length", length);
#if LUA_VERSION_NUM == 502
  CHECK_LUA(L, "local r = {} for op = 0, 5 do r[#r + 1] = arith(op, 7, 2) end return table.unpack(r)",
            "9, 5, 14, 3.5f, 1, 49");
  CHECK_LUA(L, "return arith(6, 7), arith(6, '2'), arith(0, '0x10', 1), arith(4, -7, 2)", "-7, -2, 17, 1");
  CHECK_LUA(L, "return arith(6, setmetatable({}, {__unm = rawequal}))", "true");
#else
  CHECK_LUA(L, "local r = {} for op = 0, 11 do r[#r + 1] = arith(op, 7, 2) end return table.unpack(r)",
            "9, 5, 14, 1, 49f, 3.5f, 3, 2, 7, 5, 28, 1");
  CHECK_LUA(L, "return arith(12, 7), arith(13, 7)", "-7, -8");
#endif
  CHECK_LUA(L, "return arith(0, 1, setmetatable({}, {__add = function() return 'added' end}))", "added");
  CHECK_LUA(L, "arith(1, 1, {})", "error: attempt to perform arithmetic on a table value");
  CHECK_LUA(L, "return length(setmetatable({}, {__len = function() return 4.0 end}))", SINCE_5_3("4f, 4", "4, 4"));
  CHECK_LUA(L, "length(setmetatable({}, {__len = function() return 'x' end}))",
            "error: src:1: object length is not " SINCE_5_3("an integer", "a number"));
  lua_pushinteger(L, 1);
  lua_pushnumber(L, 1);
  CHECK(lua_compare(L, 1, 2, LUA_OPLE) && !lua_compare(L, 1, 3, LUA_OPLE));
#endif
  lua_close(L);
  return finish();
}
