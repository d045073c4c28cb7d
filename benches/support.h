/* What the C programs share. Define _GNU_SOURCE first, for dladdr. */
#pragma once

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

static inline _Noreturn void die(const char *message) {
  fprintf(stderr, "error: %s\n", message ? message : "error object is not a string");
  exit(EXIT_FAILURE);
}

static inline void check(lua_State *L, int status) {
  if (status != 0) die(lua_tostring(L, -1));
}

/* A state on the host's own allocator. */
static inline lua_State *state_on(lua_Alloc allocator, void *data) {
#if LUA_VERSION_NUM >= 505
  return lua_newstate(allocator, data, luaL_makeseed(NULL));
#else
  return lua_newstate(allocator, data);
#endif
}

static inline lua_State *with_libs(lua_State *L) {
  if (!L) die("cannot create a state");
  luaL_openlibs(L);
  return L;
}

/* Adds functions to the table on top of the stack, in any version. */
static inline void set_functions(lua_State *L, const luaL_Reg *functions) {
  for (; functions->name; functions++) {
    lua_pushcfunction(L, functions->func);
    lua_setfield(L, -2, functions->name);
  }
}

static inline void report_library(void) {
  Dl_info info;
  if (!dladdr(dlsym(RTLD_DEFAULT, "lua_newstate"), &info)) die("cannot locate the Lua library");
  fprintf(stderr, "library: %s\n", info.dli_fname);
}
