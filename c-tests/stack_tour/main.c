/* A tour of the stack, through which all values pass between C and Lua. */
#include <lauxlib.h>
#include <lua.h>
#include <stdio.h>

/* Prints the stack from the bottom, index 1, to the top. */
static void show(lua_State *L, const char *step) {
  printf("%-18s", step);
  for (int i = 1; i <= lua_gettop(L); i++) {
    printf(" %s", lua_type(L, i) == LUA_TSTRING ? lua_tostring(L, i) : luaL_typename(L, i));
  }
  putchar('\n');
}

static void indices(lua_State *L) {
  lua_pushstring(L, "a");
  lua_pushstring(L, "b");
  lua_pushstring(L, "c");
  lua_pushstring(L, "d");
  show(L, "four pushes");

  /* Positive indices count from the bottom, negative ones from the top. */
  printf("1 is %s, -1 is %s, -4 is %s, and 5 is %s\n", lua_tostring(L, 1), lua_tostring(L, -1),
         lua_tostring(L, -4), luaL_typename(L, 5));
}

static void moves(lua_State *L) {
  lua_pushvalue(L, 2);
  show(L, "lua_pushvalue 2");
  lua_insert(L, 1); /* Moves the top value down to an index. */
  show(L, "lua_insert 1");
  lua_remove(L, 3); /* Closes the gap. */
  show(L, "lua_remove 3");
  lua_replace(L, 1); /* Pops the top value into an index. */
  show(L, "lua_replace 1");
#if LUA_VERSION_NUM >= 503
  lua_rotate(L, 1, -1); /* Turns everything from an index up; negative is towards the bottom. */
#else
  lua_pushvalue(L, 1); /* 5.1 and 5.2 have no lua_rotate. */
  lua_remove(L, 1);
#endif
  show(L, "lua_rotate 1 -1");
  lua_settop(L, 5);
  show(L, "lua_settop 5");
  lua_settop(L, 0);
}

/* A pseudo-index names a value that is not on the stack. */
static int pseudo_indices(lua_State *L) {
  /* A called function has a stack of its own, which starts with its arguments. */
  show(L, "inside a call");
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_getfield(L, LUA_REGISTRYINDEX, "tour.note"); /* The registry is a table for C alone. */
  show(L, "pseudo-indices");
  return 0;
}

static void call(lua_State *L) {
  lua_pushstring(L, "registered");
  lua_setfield(L, LUA_REGISTRYINDEX, "tour.note");
  lua_pushstring(L, "unseen");
  lua_pushstring(L, "upvalue");
  lua_pushcclosure(L, pseudo_indices, 1);
  lua_pushstring(L, "argument");
  lua_call(L, 1, 0);
  show(L, "after the call");
  lua_settop(L, 0);
}

static void traversal(lua_State *L) {
  static const char *const words[] = {"one", "two", "three"};
  lua_createtable(L, 3, 0);
  for (int i = 0; i < 3; i++) {
    lua_pushstring(L, words[i]);
    lua_rawseti(L, 1, i + 1);
  }

  /* lua_next pops a key and pushes the next key and its value. nil asks for the first. */
  lua_pushnil(L);
  while (lua_next(L, 1)) {
    /* Not lua_tostring on the key: that would turn it into a string, and lose the place. */
    printf("[%d] = %s\n", (int)lua_tointeger(L, -2), lua_tostring(L, -1));
    lua_pop(L, 1);
  }
  show(L, "after lua_next");
}

int main(void) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  indices(L);
  moves(L);
  call(L);
  traversal(L);
  lua_close(L);
  return 0;
}
