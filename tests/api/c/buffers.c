/* luaL_Buffer, small and large. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static char filler[3 * LUAL_BUFFERSIZE];

/* Adds `size` bytes in each way that there is, and returns the result and the stack's height. */
static int build(lua_State *L) {
  size_t size = (size_t)lua_tointeger(L, 1);
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (size_t i = 0; i < size; i++) luaL_addchar(&buffer, 'c');
  luaL_addlstring(&buffer, filler, size);
  luaL_addstring(&buffer, "string");
  lua_pushlstring(L, filler, size);
  luaL_addvalue(&buffer);
  lua_pushinteger(L, 12);
  luaL_addvalue(&buffer);
  lua_gc(L, LUA_GCCOLLECT, 0);
  memset(luaL_prepbuffer(&buffer), 'p', LUAL_BUFFERSIZE);
  luaL_addsize(&buffer, 2);
  luaL_addlstring(&buffer, NULL, 0);
  luaL_pushresult(&buffer);
  lua_pushinteger(L, lua_gettop(L));
  return 2;
}

/* The first addition is a value that does not fit, so the buffer grows beneath it. */
static int value_first(lua_State *L) {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  lua_pushvalue(L, 1);
  luaL_addvalue(&buffer);
  luaL_addchar(&buffer, '!');
  luaL_pushresult(&buffer);
  return lua_gettop(L);
}

#if LUA_VERSION_NUM >= 502
static int sized(lua_State *L) {
  size_t size = (size_t)lua_tointeger(L, 1);
  luaL_Buffer buffer;
  memset(luaL_buffinitsize(L, &buffer, size), 's', size);
  luaL_addsize(&buffer, size);
  *luaL_prepbuffsize(&buffer, 1) = '.';
  luaL_pushresultsize(&buffer, 1);
  return 1;
}

static int too_large(lua_State *L) {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  luaL_addchar(&buffer, 'x');
  return luaL_prepbuffsize(&buffer, (size_t)-1) != NULL;
}
#endif

int main(void) {
  lua_State *L = open_state();
  memset(filler, 'f', sizeof filler);
  lua_pushinteger(L, LUAL_BUFFERSIZE);
  lua_setglobal(L, "room");
  lua_register(L, "build", build);
  lua_register(L, "value_first", value_first);
  CHECK_LUA(L,
            "for _, n in ipairs { 0, 1, room / 2, room - 1, room, room + 1, 3 * room } do"
            "  local text, height = build(n)"
            "  assert(text == ('c'):rep(n) .. ('f'):rep(n) .. 'string' .. ('f'):rep(n) .. '12pp', n)"
            "  assert(height == 2)"
            "  local value, result, extra = value_first(text)"
            "  assert(value == text and result == text .. '!' and extra == nil)"
            "end",
            "");
#if LUA_VERSION_NUM >= 502
  lua_register(L, "sized", sized);
  lua_register(L, "too_large", too_large);
  CHECK_LUA(L, "return sized(2), sized(room) == ('s'):rep(room) .. '.', #sized(100000)", "ss., true, 100001");
  CHECK_LUA(L, "too_large()", SINCE_5_5("error: src:1: resulting string too large", "error: src:1: buffer too large"));
#endif
#if LUA_VERSION_NUM >= 504
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  luaL_addgsub(&buffer, "a-b-", "-", "::");
  luaL_buffsub(&buffer, 1);
  CHECK(luaL_bufflen(&buffer) == 5 && luaL_buffaddr(&buffer)[0] == 'a');
  luaL_pushresult(&buffer);
  CHECK_STACK(L, "a::b:");
#endif
  lua_close(L);
  return finish();
}
