/* A number is an integer or a float, and a function should give back the kind that it was given. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

static void push_integer_abs(lua_State *L, lua_Integer n) {
  /* The smallest integer has no opposite. Negating it wraps around in Lua, but is undefined in C
     unless it is done unsigned. */
  lua_pushinteger(L, n < 0 ? (lua_Integer)(0u - (lua_Unsigned)n) : n);
}

static void push_float_abs(lua_State *L, lua_Number n) { lua_pushnumber(L, n <= 0 ? 0 - n : n); }

/* lua_isinteger asks what the value is. It says no to -3.0 and to "-3". */
static int abs_by_type(lua_State *L) {
  if (lua_isinteger(L, 1)) push_integer_abs(L, lua_tointeger(L, 1));
  else push_float_abs(L, luaL_checknumber(L, 1));
  return 1;
}

/* lua_tointegerx asks whether the value converts. It says yes to -3.0 and to "-3". */
static int abs_by_value(lua_State *L) {
  int converted;
  lua_Integer n = lua_tointegerx(L, 1, &converted);
  if (converted) push_integer_abs(L, n);
  else push_float_abs(L, luaL_checknumber(L, 1));
  return 1;
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);
  lua_register(L, "abs_by_type", abs_by_type);
  lua_register(L, "abs_by_value", abs_by_value);

  int failed = luaL_dostring(L, "for _, n in ipairs { -3, -3.0, '-3', -3.5, math.mininteger } do\n"
                                "  print(math.type(n) or type(n), abs_by_type(n), abs_by_value(n))\n"
                                "end");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
