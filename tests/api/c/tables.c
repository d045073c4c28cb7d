/* Reading and writing tables, with and without metamethods. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

#if LUA_VERSION_NUM >= 503
#define CHECK_PUSHES(call, type) CHECK_INT(call, type)
#else
#define CHECK_PUSHES(call, type) (call, CHECK_INT(lua_type(L, -1), type))
#endif

static const char proxy[] =
    "return setmetatable({}, {__index = function(_, k) return 'got ' .. k end,"
    "  __newindex = function(_, k, v) note(k .. '=' .. v) end})";

static void through_metamethods(lua_State *L) {
  luaL_dostring(L, proxy);
  lua_pushliteral(L, "key");
  CHECK_PUSHES(lua_gettable(L, -2), LUA_TSTRING);
  CHECK_PUSHES(lua_getfield(L, 1, "field"), LUA_TSTRING);
  CHECK_STACK(L, "table, got key, got field");
  lua_settable(L, -3);
  lua_pushinteger(L, 1);
  lua_setfield(L, -2, "field");
  CHECK_NOTES("got key=got field field=1");
#if LUA_VERSION_NUM >= 503
  CHECK_PUSHES(lua_geti(L, -1, 7), LUA_TSTRING);
  lua_seti(L, -2, 8);
  CHECK_NOTES("8=got 7");
#endif
  CHECK_STACK(L, "table");
  lua_settop(L, 0);
}

static void raw(lua_State *L) {
  luaL_dostring(L, proxy);
  lua_pushnumber(L, 1);
  lua_pushliteral(L, "one");
  lua_rawset(L, -3);
  lua_pushboolean(L, 1);
  lua_rawseti(L, -2, 2);
  CHECK_PUSHES(lua_rawgeti(L, -1, 1), LUA_TSTRING);
  lua_pushinteger(L, 2);
  CHECK_PUSHES(lua_rawget(L, 1), LUA_TBOOLEAN);
  CHECK_PUSHES(lua_rawgeti(L, 1, 3), LUA_TNIL);
  CHECK_STACK(L, "table, one, true, nil");
  CHECK_NOTES("");
  lua_settop(L, 1);

  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) note("%s", describe(L, 2));
  CHECK_NOTES("1, one 2, true");
#if LUA_VERSION_NUM >= 502
  lua_pushinteger(L, 5);
  lua_rawsetp(L, -2, &failures);
  CHECK_PUSHES(lua_rawgetp(L, -1, &failures), LUA_TNUMBER);
  CHECK_PUSHES(lua_rawgetp(L, 1, NULL), LUA_TNIL);
#endif
  lua_settop(L, 0);
}

static void metatables(lua_State *L) {
  lua_pushinteger(L, 1);
  CHECK_INT(lua_getmetatable(L, 1), 0);
  CHECK_INT(lua_getmetatable(L, 2), 0);
  luaL_dostring(L, "return {__index = math}");
  CHECK_INT(lua_setmetatable(L, 1), 1);
  CHECK_LUA(L, "return (-2):abs()", "2");
  CHECK_INT(lua_getmetatable(L, 1), 1);
  lua_pushnil(L);
  lua_setmetatable(L, 1);
  CHECK_LUA(L, "return getmetatable(0)", "nil");
  CHECK_STACK(L, "1, table");
  lua_settop(L, 0);
}

static void attached_values(lua_State *L) {
  lua_newuserdatauv(L, 0, 2);
  luaL_dostring(L, "return {'attached'}");
#if LUA_VERSION_NUM >= 504
  CHECK_INT(lua_setiuservalue(L, -2, 2), 1);
  lua_pushnil(L);
  CHECK_INT(lua_setiuservalue(L, -2, 3), 0);
  CHECK_INT(lua_getiuservalue(L, 1, 0), LUA_TNONE);
  lua_gc(L, LUA_GCCOLLECT, 0);
  CHECK_INT(lua_getiuservalue(L, 1, 2), LUA_TTABLE);
#elif LUA_VERSION_NUM >= 502
  lua_setuservalue(L, -2);
  lua_gc(L, LUA_GCCOLLECT, 0);
  CHECK_PUSHES(lua_getuservalue(L, 1), LUA_TTABLE);
#else
  CHECK_INT(lua_setfenv(L, -2), 1);
  lua_gc(L, LUA_GCCOLLECT, 0);
  lua_getfenv(L, 1);
#endif
  lua_rawgeti(L, -1, 1);
  CHECK_STR(lua_tostring(L, -1), "attached");
  lua_settop(L, 0);
}

static int set_with_key(lua_State *L) {
  lua_rawset(L, 1);
  return 0;
}

static int next_key(lua_State *L) { return lua_next(L, 1) ? 2 : 0; }

/* One buffer holds names of several lengths in turn, which start alike. */
static void names_in_one_buffer(lua_State *L) {
  static const int lengths[] = {60, 1, 60, 0, 61, 60, 40, 41, 3};
  char name[64];
  lua_newtable(L);
  for (int round = 0; round < 3; round++) {
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
      memset(name, 'n', sizeof name);
      name[lengths[i]] = 0;
      lua_pushstring(L, name);
      CHECK_INT(strlen(lua_tostring(L, -1)), lengths[i]);
      if (round == 0) lua_setfield(L, -2, name);
      else lua_pop(L, 1);
      lua_getfield(L, -1, name);
      CHECK(lua_isstring(L, -1) && strcmp(lua_tostring(L, -1), name) == 0);
      lua_pop(L, 1);
    }
    lua_gc(L, LUA_GCCOLLECT, 0);
  }
  lua_settop(L, 0);
}

int main(void) {
  lua_State *L = open_state();
  through_metamethods(L);
  raw(L);
  names_in_one_buffer(L);
  metatables(L);
  attached_values(L);

  lua_pushinteger(L, 9);
  lua_setglobal(L, "nine");
  CHECK_PUSHES(lua_getglobal(L, "nine"), LUA_TNUMBER);
  CHECK_PUSHES(lua_getglobal(L, "ten"), LUA_TNIL);

  lua_register(L, "set", set_with_key);
  lua_register(L, "step", next_key);
  CHECK(strstr(eval(L, "set({}, nil, 1)"), "index is nil"));
  CHECK(strstr(eval(L, "set({}, 0/0, 1)"), "index is NaN"));
  CHECK_LUA(L, "step({}, 'absent')", "error: invalid key to 'next'");
  lua_close(L);
  return finish();
}
