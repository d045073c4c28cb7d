/* Perigee: the auxiliary library of Lua 5.1, which section 4 of the manual describes. */
#ifndef lauxlib_h
#define lauxlib_h

#include <stddef.h>
#include <stdio.h>

#include "lua.h"

/* States. */

LUALIB_API lua_State *(luaL_newstate)(void);

/* Arguments. */

LUALIB_API void (luaL_checkany)(lua_State *L, int arg);
LUALIB_API void (luaL_checktype)(lua_State *L, int arg, int type);
LUALIB_API lua_Integer (luaL_checkinteger)(lua_State *L, int arg);
LUALIB_API lua_Number (luaL_checknumber)(lua_State *L, int arg);
LUALIB_API const char *(luaL_checklstring)(lua_State *L, int arg, size_t *length);
LUALIB_API int (luaL_checkoption)(lua_State *L, int arg, const char *absent,
                                  const char *const options[]);
LUALIB_API lua_Integer (luaL_optinteger)(lua_State *L, int arg, lua_Integer absent);
LUALIB_API lua_Number (luaL_optnumber)(lua_State *L, int arg, lua_Number absent);
LUALIB_API const char *(luaL_optlstring)(lua_State *L, int arg, const char *absent, size_t *length);
LUALIB_API void (luaL_checkstack)(lua_State *L, int count, const char *purpose);

#define luaL_checkstring(L, arg) (luaL_checklstring(L, (arg), NULL))
#define luaL_optstring(L, arg, absent) (luaL_optlstring(L, (arg), (absent), NULL))
#define luaL_opt(L, check, arg, absent) (lua_isnoneornil(L, (arg)) ? (absent) : check(L, (arg)))
#define luaL_argcheck(L, condition, arg, message) \
  ((void)((condition) || luaL_argerror(L, (arg), (message))))

/* Errors. Those that raise one return `int` only so that they can follow `return`. */

LUALIB_API int (luaL_error)(lua_State *L, const char *format, ...);
LUALIB_API int (luaL_argerror)(lua_State *L, int arg, const char *message);
LUALIB_API int (luaL_typerror)(lua_State *L, int arg, const char *expected);
LUALIB_API void (luaL_where)(lua_State *L, int level);

/* Metatables and userdata types. */

LUALIB_API int (luaL_newmetatable)(lua_State *L, const char *type_name);
LUALIB_API void *(luaL_checkudata)(lua_State *L, int arg, const char *type_name);
LUALIB_API int (luaL_getmetafield)(lua_State *L, int idx, const char *name);
LUALIB_API int (luaL_callmeta)(lua_State *L, int idx, const char *name);

#define luaL_getmetatable(L, type_name) (lua_getfield(L, LUA_REGISTRYINDEX, (type_name)))

/* Values. */

LUALIB_API const char *(luaL_gsub)(lua_State *L, const char *text, const char *from,
                                   const char *to);

#define luaL_typename(L, idx) lua_typename(L, lua_type(L, (idx)))

/* References. */

#define LUA_NOREF (-2)
#define LUA_REFNIL (-1)

LUALIB_API int (luaL_ref)(lua_State *L, int idx);
LUALIB_API void (luaL_unref)(lua_State *L, int idx, int reference);

/* Loading. */

#define LUA_ERRFILE (LUA_ERRERR + 1)

LUALIB_API int (luaL_loadfile)(lua_State *L, const char *path);
LUALIB_API int (luaL_loadbuffer)(lua_State *L, const char *bytes, size_t length, const char *name);
LUALIB_API int (luaL_loadstring)(lua_State *L, const char *source);

#define luaL_dofile(L, path) (luaL_loadfile(L, path) || lua_pcall(L, 0, LUA_MULTRET, 0))
#define luaL_dostring(L, source) (luaL_loadstring(L, source) || lua_pcall(L, 0, LUA_MULTRET, 0))

/* Modules. A list of functions ends with a null name. */

typedef struct luaL_Reg {
  const char *name;
  lua_CFunction func;
} luaL_Reg;

LUALIB_API void (luaL_register)(lua_State *L, const char *name, const luaL_Reg *functions);
LUALIB_API void (luaL_openlib)(lua_State *L, const char *name, const luaL_Reg *functions,
                               int upvalues);
LUALIB_API const char *(luaL_findtable)(lua_State *L, int idx, const char *path, int hash_size);

/* String buffers. The macros write to the fields directly, so the layout is part of the ABI. */

typedef struct luaL_Buffer {
  char *p; /* the next free byte of `buffer` */
  int lvl; /* how many stack slots hold earlier bytes */
  lua_State *L;
  char buffer[LUAL_BUFFERSIZE];
} luaL_Buffer;

LUALIB_API void (luaL_buffinit)(lua_State *L, luaL_Buffer *B);
LUALIB_API char *(luaL_prepbuffer)(luaL_Buffer *B);
LUALIB_API void (luaL_addlstring)(luaL_Buffer *B, const char *bytes, size_t length);
LUALIB_API void (luaL_addstring)(luaL_Buffer *B, const char *text);
LUALIB_API void (luaL_addvalue)(luaL_Buffer *B);
LUALIB_API void (luaL_pushresult)(luaL_Buffer *B);

#define luaL_addchar(B, byte) \
  ((void)((B)->p < (B)->buffer + LUAL_BUFFERSIZE || luaL_prepbuffer(B)), (*(B)->p++ = (char)(byte)))
#define luaL_addsize(B, count) ((B)->p += (count))

/* Names from earlier versions. */

#define luaL_checkint(L, arg) ((int)luaL_checkinteger(L, (arg)))
#define luaL_checklong(L, arg) ((long)luaL_checkinteger(L, (arg)))
#define luaL_optint(L, arg, absent) ((int)luaL_optinteger(L, (arg), (absent)))
#define luaL_optlong(L, arg, absent) ((long)luaL_optinteger(L, (arg), (absent)))
#define luaL_getn(L, idx) ((int)lua_objlen(L, idx))
#define luaL_setn(L, idx, length) ((void)0)
#define luaL_putchar(B, byte) luaL_addchar(B, byte)
#define luaL_reg luaL_Reg
#define luaI_openlib luaL_openlib
#define lua_ref(L, locked) \
  ((locked) ? luaL_ref(L, LUA_REGISTRYINDEX) \
            : (lua_pushstring(L, "unlocked references are obsolete"), lua_error(L), 0))
#define lua_unref(L, reference) luaL_unref(L, LUA_REGISTRYINDEX, (reference))
#define lua_getref(L, reference) lua_rawgeti(L, LUA_REGISTRYINDEX, (reference))

#endif
