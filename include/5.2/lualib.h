/* Perigee: the standard libraries of Lua 5.2.
   A host may define any of these functions itself, and luaL_openlibs then calls the host's. */
#ifndef lualib_h
#define lualib_h

#include "lua.h"

#define LUA_BITLIBNAME "bit32"
#define LUA_COLIBNAME "coroutine"
#define LUA_DBLIBNAME "debug"
#define LUA_IOLIBNAME "io"
#define LUA_MATHLIBNAME "math"
#define LUA_OSLIBNAME "os"
#define LUA_LOADLIBNAME "package"
#define LUA_STRLIBNAME "string"
#define LUA_TABLIBNAME "table"

LUAMOD_API int (luaopen_base)(lua_State *L);
LUAMOD_API int (luaopen_bit32)(lua_State *L);
LUAMOD_API int (luaopen_coroutine)(lua_State *L);
LUAMOD_API int (luaopen_debug)(lua_State *L);
LUAMOD_API int (luaopen_io)(lua_State *L);
LUAMOD_API int (luaopen_math)(lua_State *L);
LUAMOD_API int (luaopen_os)(lua_State *L);
LUAMOD_API int (luaopen_package)(lua_State *L);
LUAMOD_API int (luaopen_string)(lua_State *L);
LUAMOD_API int (luaopen_table)(lua_State *L);

LUALIB_API void (luaL_openlibs)(lua_State *L);

#ifndef lua_assert
#define lua_assert(condition) ((void)0)
#endif

#endif
