/* A light userdata is a bare pointer. Lua neither owns nor collects what it points to, and two
   are equal when their addresses are. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  double x, y;
  int pressed;
} Input;

/* All light userdata share one metatable, as all strings do. So this function sees every one of
   them, `null` included, and must make sure that it has the right pointer before reading it. */
static int index_input(lua_State *L) {
  const Input *input = lua_touserdata(L, lua_upvalueindex(1));
  if (lua_touserdata(L, 1) != input) return luaL_error(L, "only `input` has fields");

  const char *field = luaL_checkstring(L, 2);
  if (strcmp(field, "x") == 0) lua_pushnumber(L, input->x);
  else if (strcmp(field, "y") == 0) lua_pushnumber(L, input->y);
  else if (strcmp(field, "pressed") == 0) lua_pushboolean(L, input->pressed);
  else lua_pushnil(L);
  return 1;
}

static int run(lua_State *L, const char *source) {
  int failed = luaL_loadbuffer(L, source, strlen(source), "=script") || lua_pcall(L, 0, 0, 0);
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  return failed;
}

int main(void) {
  Input input = {1.5, -2.25, 0};
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);

  lua_pushlightuserdata(L, &input);
  lua_newtable(L);
  lua_pushlightuserdata(L, &input);
  lua_pushcclosure(L, index_input, 1);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
  lua_setglobal(L, "input");

  /* The script reads the struct itself, not a copy. */
  int failed = run(L, "print(input.x, input.y, input.pressed)");
  input.x = 8.5;
  input.pressed = 1;
  failed |= run(L, "print(input.x, input.y, input.pressed)");

  /* JSON's null. Unlike nil, it can be stored in a table. */
  lua_pushlightuserdata(L, NULL);
  lua_setglobal(L, "null");
  failed |= run(L, "local list = { 1, null, 3, null }\n"
                   "print(#list, list[2] == null, null == nil, type(null))\n"
                   "print(getmetatable(null) == getmetatable(input))\n"
                   "print(pcall(function() return null.x end))");
  lua_close(L);
  return failed;
}
