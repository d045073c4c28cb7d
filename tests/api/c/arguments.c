/* The auxiliary library's checks of arguments, and its userdata types. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

#define FUNCTION(name, statement) \
  static int name(lua_State *L) { statement; return 1; }

static const char *const colours[] = {"red", "green", NULL};
static size_t length;

FUNCTION(any, luaL_checkany(L, 1))
FUNCTION(table, luaL_checktype(L, 1, LUA_TTABLE))
FUNCTION(integer, lua_pushinteger(L, luaL_checkinteger(L, 1) + luaL_optinteger(L, 2, 100)))
FUNCTION(number, lua_pushnumber(L, luaL_checknumber(L, 1) + luaL_optnumber(L, 2, 0.25)))
FUNCTION(last, lua_pushinteger(L, luaL_checkinteger(L, -1)))
FUNCTION(text, lua_pushstring(L, luaL_checklstring(L, 1, &length)))
FUNCTION(maybe_text, lua_pushstring(L, luaL_optlstring(L, 1, "default", &length)))
FUNCTION(null_text, lua_pushstring(L, luaL_optlstring(L, 1, NULL, &length)))
FUNCTION(colour, lua_pushinteger(L, luaL_checkoption(L, 1, NULL, colours) * 10 + luaL_checkoption(L, 2, "green", colours)))
FUNCTION(refuse, luaL_argerror(L, 1, "refused"))
FUNCTION(point, lua_pushinteger(L, *(int *)luaL_checkudata(L, 1, "Point")))
#if LUA_VERSION_NUM >= 504
FUNCTION(widget, luaL_typeerror(L, 1, "widget"))
#elif LUA_VERSION_NUM == 501
FUNCTION(widget, luaL_typerror(L, 1, "widget"))
#endif

#define REGISTER(name) lua_register(L, #name, name)
#define CHECK_REFUSES(call, n, name, reason) \
  CHECK_LUA(L, call, "error: src:1: bad argument #" #n " to '" name "' (" reason ")")

static void userdata_types(lua_State *L) {
  CHECK_INT(luaL_newmetatable(L, "Point"), 1);
  CHECK_INT(luaL_newmetatable(L, "Point"), 0);
  CHECK(lua_rawequal(L, 1, 2));
  luaL_dostring(L, "return function(self) return 'a ' .. point(self) end");
  lua_setfield(L, 1, "__tostring");
  *(int *)lua_newuserdata(L, sizeof(int)) = 5;
#if LUA_VERSION_NUM >= 502
  CHECK(luaL_testudata(L, -1, "Point") == NULL);
  luaL_setmetatable(L, "Point");
  CHECK(luaL_testudata(L, -1, "Point") == lua_touserdata(L, -1));
  CHECK(luaL_testudata(L, -1, LUA_FILEHANDLE) == NULL && luaL_testudata(L, 9, "Point") == NULL);
  CHECK_STR(luaL_tolstring(L, -1, &length), "a 5");
  CHECK_INT(length, 3);
  lua_pop(L, 1);
#else
  lua_pushvalue(L, 1);
  lua_setmetatable(L, -2);
#endif
  CHECK_INT(luaL_getmetafield(L, -1, "absent"), 0);
  CHECK_INT(luaL_callmeta(L, -1, "absent"), 0);
  CHECK_INT(luaL_callmeta(L, -1, "__tostring"), 1);
  CHECK_INT(luaL_getmetafield(L, 3, "__tostring"), SINCE_5_3(LUA_TFUNCTION, 1));
  CHECK_STACK(L, "table, table, userdata, a 5, function");
  CHECK_REFUSES("point({})", 1, "point", "Point expected, got table");
}

int main(void) {
  lua_State *L = open_state();
  REGISTER(any), REGISTER(table), REGISTER(integer), REGISTER(number), REGISTER(last);
  REGISTER(text), REGISTER(maybe_text), REGISTER(null_text), REGISTER(colour);
  REGISTER(refuse), REGISTER(point);

  CHECK_LUA(L, "return any(nil), integer(1), integer('2', 3), number(1), number('1', 1.5), last(1, 2)",
            "nil, 101, 5, 1.25f, 2.5f, 2");
  CHECK_LUA(L, "return type(text(123)), colour('green'), colour('red', 'red')", "string, 11, 0");
  CHECK_INT(length, 3);
  CHECK_LUA(L, "return maybe_text('x'), maybe_text(nil)", "x, default");
  CHECK_INT(length, 7);
  CHECK_LUA(L, "return null_text()", "nil");
  CHECK_INT(length, 0);

  CHECK_REFUSES("any()", 1, "any", "value expected");
  CHECK_REFUSES("table()", 1, "table", "table expected, got no value");
  CHECK_REFUSES("integer(1, {})", 2, "integer", "number expected, got table");
  CHECK_REFUSES("number('x')", 1, "number", "number expected, got string");
  CHECK_LUA(L, "last(false)",
            "error: src:1: bad " SINCE_5_5("extra ", "") "argument #-1 to 'last' (number expected, got boolean)");
  CHECK_REFUSES("maybe_text(true)", 1, "maybe_text", "string expected, got boolean");
  CHECK_REFUSES("colour('blue')", 1, "colour", "invalid option 'blue'");
  CHECK_LUA(L, "({refuse = refuse}):refuse()", "error: src:1: calling 'refuse' on bad self (refused)");
#if LUA_VERSION_NUM >= 503
  CHECK_REFUSES("integer(1.5)", 1, "integer", "number has no integer representation");
#endif
#if LUA_VERSION_NUM >= 504 || LUA_VERSION_NUM == 501
  REGISTER(widget);
  CHECK_REFUSES("widget(1)", 1, "widget", "widget expected, got number");
#endif
  userdata_types(L);
  lua_close(L);
  return finish();
}
