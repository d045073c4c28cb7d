/* Lua 5.1's two ways to register a library of C functions. Both make a global table, or reuse one,
   record it in package.loaded, and leave it on the stack. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>

static int area(lua_State *L) {
  lua_pushnumber(L, luaL_checknumber(L, 1) * luaL_checknumber(L, 2));
  return 1;
}

static const luaL_Reg rectangle[] = {{"area", area}, {NULL, NULL}};

/* Every function of `journal` gets the same two upvalues: a table of lines, and a prefix. */
#define LINES lua_upvalueindex(1)
#define PREFIX lua_upvalueindex(2)

static int add(lua_State *L) {
  lua_pushfstring(L, "%s%s", lua_tostring(L, PREFIX), luaL_checkstring(L, 1));
  lua_rawseti(L, LINES, (int)lua_objlen(L, LINES) + 1);
  return 0;
}

static int line(lua_State *L) {
  lua_rawgeti(L, LINES, luaL_checkint(L, 1));
  return 1;
}

static const luaL_Reg journal[] = {{"add", add}, {"line", line}, {NULL, NULL}};

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);

  /* A dotted name makes nested tables. */
  luaL_register(L, "shapes.rectangle", rectangle);

  /* luaL_openlib also pops upvalues. Each function gets a copy, so shared state is a table. */
  lua_newtable(L);
  lua_pushliteral(L, "* ");
  luaL_openlib(L, "journal", journal, 2);
  lua_pop(L, 2);

  int failed = luaL_dostring(L, "print(shapes.rectangle.area(3, 4))\n"
                                "print(require 'shapes.rectangle' == shapes.rectangle)\n"
                                "journal.add 'first' journal.add 'second'\n"
                                "print(journal.line(1), journal.line(2), journal.line(3))");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
