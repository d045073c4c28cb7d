/* Lua as a configuration language: run a script, then read the globals that it set. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

/* Pops the value on top of the stack, which must be a number. */
static double pop_number(lua_State *L, const char *name) {
  if (!lua_isnumber(L, -1)) luaL_error(L, "'%s' should be a number", name);
  double value = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return value;
}

static double global_number(lua_State *L, const char *name) {
  lua_getglobal(L, name);
  return pop_number(L, name);
}

/* A field of the table on top of the stack. */
static double field_number(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  return pop_number(L, name);
}

static int read_settings(lua_State *L) {
  double width = global_number(L, "width");
  double height = global_number(L, "height");
  printf("window: %g x %g\n", width, height);

  /* The bytes of a string are valid while it is on the stack: use or copy them before the pop. */
  lua_getglobal(L, "title");
  if (!lua_isstring(L, -1)) return luaL_error(L, "'title' should be a string");
  printf("title: %s\n", lua_tostring(L, -1));
  lua_pop(L, 1);

  lua_getglobal(L, "background");
  if (!lua_istable(L, -1)) return luaL_error(L, "'background' should be a table");
  double red = field_number(L, "red");
  double green = field_number(L, "green");
  double blue = field_number(L, "blue");
  printf("background: %g %g %g\n", red, green, blue);
  lua_pop(L, 1);

  /* A call: the function, then its arguments. They are replaced by the results. */
  lua_getglobal(L, "font_size");
  lua_pushnumber(L, height);
  lua_pushstring(L, "heading");
  lua_call(L, 2, 1);
  printf("heading size: %g\n", pop_number(L, "font_size()"));
  return 0;
}

static int configure(lua_State *L, const char *path) {
  /* Loading compiles the file into a function, and does not run it. */
  int status = luaL_loadfile(L, path);
  if (status == 0) status = lua_pcall(L, 0, 0, 0);
  if (status == 0) {
    /* Reading can raise errors too, so it also runs inside a protected call. */
    lua_pushcfunction(L, read_settings);
    status = lua_pcall(L, 0, 0, 0);
  }
  if (status != 0) {
    printf("not configured: %s\n", lua_tostring(L, -1));
    lua_pop(L, 1);
  }
  return status;
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);
  int status = configure(L, "config.lua");
  configure(L, "absent.lua");
  lua_close(L);
  return status;
}
