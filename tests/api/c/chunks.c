/* Loading and dumping. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

typedef struct {
  char bytes[4096];
  size_t length, position;
} Store;

static int append(lua_State *L, const void *piece, size_t size, void *data) {
  Store *store = data;
  if (size) memcpy(store->bytes + store->length, piece, size);
  store->length += size;
  return 0;
}

static int refuse(lua_State *L, const void *piece, size_t size, void *calls) {
  ++*(int *)calls;
  return 7;
}

static const char *one_byte(lua_State *L, void *data, size_t *size) {
  Store *store = data;
  *size = 1;
  return store->position < store->length ? &store->bytes[store->position++] : NULL;
}

int main(void) {
  lua_State *L = open_state();
  Store store = {.length = 0};
  int calls = 0;

  CHECK_INT(luaL_loadstring(L, "return 6 * 7, 'text'"), LUA_OK);
  CHECK_INT(lua_dump(L, append, &store, 0), 0);
  CHECK_INT(lua_dump(L, refuse, &calls, 0), 7);
  CHECK_INT(calls, 1);
  CHECK_INT(lua_load(L, one_byte, &store, NULL, NULL), LUA_OK);
  lua_call(L, 0, 2);
  CHECK_STACK(L, "function, 42, text");
#if LUA_VERSION_NUM < 505 /* 5.5 takes only a Lua function */
  CHECK_INT(lua_dump(L, refuse, &calls, 0), 1);
#endif
  lua_settop(L, 0);

  Store source = {"x x", 3, 0};
  CHECK_INT(lua_load(L, one_byte, &source, NULL, NULL), LUA_ERRSYNTAX);
  CHECK(strncmp(lua_tostring(L, -1), "[string \"?\"]:1:", 15) == 0);
  CHECK_INT(luaL_loadstring(L, "?"), LUA_ERRSYNTAX);
  CHECK_STR(lua_tostring(L, -1), "[string \"?\"]:1: unexpected symbol near '?'");
  CHECK_INT(luaL_loadbuffer(L, store.bytes, store.length - 1, "=cut"), LUA_ERRSYNTAX);
  CHECK_INT(luaL_loadbuffer(L, NULL, 0, "=empty"), LUA_OK);
#if LUA_VERSION_NUM >= 502
  CHECK_INT(luaL_loadbufferx(L, store.bytes, store.length, "=binary", "t"), LUA_ERRSYNTAX);
  CHECK_STR(lua_tostring(L, -1), "attempt to load a binary chunk (mode is 't')");
#endif
  lua_settop(L, 0);

  FILE *file = fopen("script", "w");
  fputs("#!/bin/lua\nerror('here')", file);
  fclose(file);
  CHECK_INT(luaL_dofile(L, "script"), 1);
  CHECK_INT(luaL_loadfile(L, "absent"), LUA_ERRFILE);
  CHECK_STACK(L, "script:2: here, cannot open absent: No such file or directory");
  lua_close(L);
  return finish();
}
