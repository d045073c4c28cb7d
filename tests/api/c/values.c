/* Pushing, inspecting and converting each type of value. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static int nothing(lua_State *L) { return 0; }

static const char *format_list(lua_State *L, const char *format, ...) {
  va_list items;
  va_start(items, format);
  const char *text = lua_pushvfstring(L, format, items);
  va_end(items);
  return text;
}

/* One character for each index from 1 to just past the top: whether `holds` does. */
static const char *survey(lua_State *L, int (*holds)(lua_State *, int)) {
  static char marks[32];
  int count = lua_gettop(L) + 1;
  for (int i = 0; i < count; i++) marks[i] = holds(L, i + 1) ? 'y' : '-';
  marks[count] = 0;
  return marks;
}

#define SURVEY(name, test) \
  static int name(lua_State *L, int i) { return test; }
SURVEY(is_number, lua_isnumber(L, i))
SURVEY(is_string, lua_isstring(L, i))
SURVEY(is_userdata, lua_isuserdata(L, i))
SURVEY(is_c_function, lua_iscfunction(L, i))
SURVEY(is_true, lua_toboolean(L, i))
SURVEY(has_block, lua_touserdata(L, i) != NULL)
SURVEY(has_thread, lua_tothread(L, i) != NULL)

static void one_of_each(lua_State *L) {
  lua_pushnil(L);
  lua_pushboolean(L, 0);
  lua_pushboolean(L, 42);
  lua_pushnumber(L, 2.5);
  lua_pushstring(L, " 0x10 ");
  lua_pushlstring(L, "a\0b", 3);
  lua_pushlightuserdata(L, &failures);
  void *block = lua_newuserdata(L, 24);
  lua_pushcfunction(L, nothing);
  load_source(L, "");
  lua_createtable(L, 1, 1);
  CHECK_INT(lua_pushthread(L), 1);

  CHECK_STR(survey(L, is_number), "---yy--------");
  CHECK_STR(survey(L, is_string), "---yyy-------");
  CHECK_STR(survey(L, is_userdata), "------yy-----");
  CHECK_STR(survey(L, has_block), "------yy-----");
  CHECK_STR(survey(L, is_c_function), "--------y----");
  CHECK_STR(survey(L, is_true), "--yyyyyyyyyy-");
  CHECK_STR(survey(L, has_thread), "-----------y-");
  CHECK_STR(lua_typename(L, LUA_TNONE), "no value");
  CHECK_STR(lua_typename(L, lua_type(L, 7)), "userdata");

  CHECK(lua_tonumber(L, 4) == 2.5 && lua_tointeger(L, 5) == 16 && lua_tonumber(L, 6) == 0);
  CHECK(lua_touserdata(L, 8) == block && lua_topointer(L, 8) == block && (uintptr_t)block % 8 == 0);
  CHECK(lua_tocfunction(L, 9) == nothing && lua_tocfunction(L, 10) == NULL);
  CHECK(lua_topointer(L, 4) == NULL && lua_topointer(L, 11) != NULL && lua_tothread(L, 12) == L);
  CHECK(lua_rawlen(L, 6) == 3 && lua_rawlen(L, 8) == 24 && lua_rawlen(L, 3) == 0);

  size_t length = 99;
  CHECK(lua_tolstring(L, 3, &length) == NULL && length == 0);
  CHECK(memcmp(lua_tolstring(L, 6, &length), "a\0b", 4) == 0 && length == 3);
  CHECK_STR(lua_tolstring(L, 4, NULL), "2.5");
  CHECK_INT(lua_type(L, 4), LUA_TSTRING);
  lua_settop(L, 0);
}

static void numbers(lua_State *L) {
#if LUA_VERSION_NUM >= 503
  int converted;
  lua_pushinteger(L, LUA_MININTEGER);
  lua_pushnumber(L, 3);
  lua_pushnumber(L, 3.5);
  CHECK(lua_isinteger(L, 1) && !lua_isinteger(L, 2) && !lua_isinteger(L, 4));
  CHECK(lua_tointegerx(L, 1, &converted) == LUA_MININTEGER && converted);
  CHECK(lua_tointegerx(L, 2, &converted) == 3 && converted);
  CHECK(lua_tointegerx(L, 3, &converted) == 0 && !converted);
  CHECK(lua_tonumberx(L, 1, &converted) == -0x1p63 && converted);
  CHECK(lua_tonumberx(L, 4, &converted) == 0 && !converted);
  lua_settop(L, 0);
  CHECK_INT(lua_stringtonumber(L, " 12 "), 5);
  CHECK_INT(lua_stringtonumber(L, "1e1"), 4);
  CHECK_INT(lua_stringtonumber(L, "1x"), 0);
  CHECK_STACK(L, "12, 10f");
#elif LUA_VERSION_NUM == 502
  int converted;
  lua_pushnumber(L, -3.75);
  lua_pushliteral(L, " 0x10 ");
  CHECK(lua_tointegerx(L, 1, &converted) == -3 && converted);
  CHECK(lua_tointegerx(L, 3, &converted) == 0 && !converted);
  CHECK(lua_tonumberx(L, 2, &converted) == 16 && converted);
  CHECK(lua_tonumberx(L, 3, &converted) == 0 && !converted);
  CHECK(lua_rawlen(L, 1) == 0 && lua_type(L, 1) == LUA_TNUMBER);
#else
  lua_pushnumber(L, -3.75);
  CHECK_INT(lua_tointeger(L, 1), -3);
  CHECK_INT(lua_objlen(L, 1), 5); /* A number is measured as a string, and becomes one. */
  CHECK_INT(lua_type(L, 1), LUA_TSTRING);
#endif
  lua_settop(L, 0);
}

static void strings(lua_State *L) {
  lua_pushstring(L, NULL);
  lua_pushlstring(L, "", 0);
  CHECK_STACK(L, "nil, ");
  CHECK_STR(lua_pushfstring(L, "%s %d%c %f%% %s", "a", -7, '!', 0.25, NULL), "a -7! 0.25% (null)");
  CHECK_STR(format_list(L, "%d%d%d%d%d%d%d%d %f", 1, 2, 3, 4, 5, 6, 7, 8, 1.5), "12345678 1.5");
  char address[32];
  snprintf(address, sizeof address, "%p", (void *)L);
  CHECK_STR(lua_pushfstring(L, "%p", (void *)L), address);
#if LUA_VERSION_NUM >= 503
  CHECK_STR(lua_pushfstring(L, "%I %U %f", LUA_MAXINTEGER, 0x20ACL, 2.0), "9223372036854775807 \u20AC 2.0");
#elif LUA_VERSION_NUM == 502
  CHECK_STR(lua_pushfstring(L, "%f %c", 2.0, 7), "2 \a");
#else
  CHECK_STR(lua_pushfstring(L, "%x %I %f", 2.0), "%x %I 2");
#endif
#if LUA_VERSION_NUM == 503
  CHECK_STR(lua_pushfstring(L, "%c", 7), "<\\7>");
#endif
  CHECK_STR(luaL_gsub(L, "a.b..c", ".", "[]"), "a[]b[][]c");
  lua_settop(L, 0);
}

#if LUA_VERSION_NUM >= 502
static int bad_format(lua_State *L) { return lua_pushfstring(L, "%x", 1) != NULL; }
#endif

int main(void) {
  lua_State *L = open_state();
  one_of_each(L);
  numbers(L);
  strings(L);
#if LUA_VERSION_NUM >= 502
  lua_register(L, "bad_format", bad_format);
  CHECK(strstr(eval(L, "return bad_format()"), SINCE_5_5("%x", " '%x' to 'lua_pushfstring'")));
#endif

  /* A library function has an address that a host can call through. */
  luaL_dostring(L, "return string.rep");
  lua_pushcfunction(L, lua_tocfunction(L, -1));
  lua_setglobal(L, "repeated");
  CHECK_LUA(L, "return repeated('ab', 2), pcall(repeated) == false", "abab, true");
  lua_close(L);
  return finish();
}
