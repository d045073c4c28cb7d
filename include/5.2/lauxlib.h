/* Perigee: the auxiliary library of Lua 5.2, which section 5 of the manual describes. */
#ifndef lauxlib_h
#define lauxlib_h

#include <stddef.h>
#include <stdio.h>

#include "lua.h"

/* States. */

LUALIB_API lua_State *(luaL_newstate)(void);
LUALIB_API void (luaL_checkversion_)(lua_State *L, lua_Number version);

#define luaL_checkversion(L) luaL_checkversion_(L, LUA_VERSION_NUM)

/* Arguments. */

LUALIB_API void (luaL_checkany)(lua_State *L, int arg);
LUALIB_API void (luaL_checktype)(lua_State *L, int arg, int type);
LUALIB_API lua_Integer (luaL_checkinteger)(lua_State *L, int arg);
LUALIB_API lua_Unsigned (luaL_checkunsigned)(lua_State *L, int arg);
LUALIB_API lua_Number (luaL_checknumber)(lua_State *L, int arg);
LUALIB_API const char *(luaL_checklstring)(lua_State *L, int arg, size_t *length);
LUALIB_API int (luaL_checkoption)(lua_State *L, int arg, const char *absent,
                                  const char *const options[]);
LUALIB_API lua_Integer (luaL_optinteger)(lua_State *L, int arg, lua_Integer absent);
LUALIB_API lua_Unsigned (luaL_optunsigned)(lua_State *L, int arg, lua_Unsigned absent);
LUALIB_API lua_Number (luaL_optnumber)(lua_State *L, int arg, lua_Number absent);
LUALIB_API const char *(luaL_optlstring)(lua_State *L, int arg, const char *absent, size_t *length);
LUALIB_API void (luaL_checkstack)(lua_State *L, int count, const char *purpose);

#define luaL_checkint(L, arg) ((int)luaL_checkinteger(L, (arg)))
#define luaL_checklong(L, arg) ((long)luaL_checkinteger(L, (arg)))
#define luaL_checkstring(L, arg) (luaL_checklstring(L, (arg), NULL))
#define luaL_optint(L, arg, absent) ((int)luaL_optinteger(L, (arg), (absent)))
#define luaL_optlong(L, arg, absent) ((long)luaL_optinteger(L, (arg), (absent)))
#define luaL_optstring(L, arg, absent) (luaL_optlstring(L, (arg), (absent), NULL))
#define luaL_opt(L, check, arg, absent) (lua_isnoneornil(L, (arg)) ? (absent) : check(L, (arg)))
#define luaL_argcheck(L, condition, arg, message) \
  ((void)((condition) || luaL_argerror(L, (arg), (message))))

/* Errors. Those that raise one return `int` only so that they can follow `return`. */

LUALIB_API int (luaL_error)(lua_State *L, const char *format, ...);
LUALIB_API int (luaL_argerror)(lua_State *L, int arg, const char *message);
LUALIB_API void (luaL_where)(lua_State *L, int level);
LUALIB_API void (luaL_traceback)(lua_State *L, lua_State *thread, const char *message, int level);
LUALIB_API int (luaL_fileresult)(lua_State *L, int succeeded, const char *path);
LUALIB_API int (luaL_execresult)(lua_State *L, int status);

/* Metatables and userdata types. */

LUALIB_API int (luaL_newmetatable)(lua_State *L, const char *type_name);
LUALIB_API void (luaL_setmetatable)(lua_State *L, const char *type_name);
LUALIB_API void *(luaL_testudata)(lua_State *L, int idx, const char *type_name);
LUALIB_API void *(luaL_checkudata)(lua_State *L, int arg, const char *type_name);
LUALIB_API int (luaL_getmetafield)(lua_State *L, int idx, const char *name);
LUALIB_API int (luaL_callmeta)(lua_State *L, int idx, const char *name);

#define luaL_getmetatable(L, type_name) (lua_getfield(L, LUA_REGISTRYINDEX, (type_name)))

/* Values. */

LUALIB_API int (luaL_len)(lua_State *L, int idx);
LUALIB_API const char *(luaL_tolstring)(lua_State *L, int idx, size_t *length);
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

LUALIB_API int (luaL_loadfilex)(lua_State *L, const char *path, const char *mode);
LUALIB_API int (luaL_loadbufferx)(lua_State *L, const char *bytes, size_t length, const char *name,
                                  const char *mode);
LUALIB_API int (luaL_loadstring)(lua_State *L, const char *source);

#define luaL_loadfile(L, path) luaL_loadfilex(L, path, NULL)
#define luaL_loadbuffer(L, bytes, length, name) luaL_loadbufferx(L, bytes, length, name, NULL)
#define luaL_dofile(L, path) (luaL_loadfile(L, path) || lua_pcall(L, 0, LUA_MULTRET, 0))
#define luaL_dostring(L, source) (luaL_loadstring(L, source) || lua_pcall(L, 0, LUA_MULTRET, 0))

/* Modules. A list of functions ends with a null name. */

typedef struct luaL_Reg {
  const char *name;
  lua_CFunction func;
} luaL_Reg;

LUALIB_API void (luaL_setfuncs)(lua_State *L, const luaL_Reg *functions, int upvalues);
LUALIB_API void (luaL_requiref)(lua_State *L, const char *name, lua_CFunction opener,
                                int set_global);
LUALIB_API int (luaL_getsubtable)(lua_State *L, int idx, const char *name);

#define luaL_newlibtable(L, functions) \
  lua_createtable(L, 0, sizeof(functions) / sizeof((functions)[0]) - 1)
#define luaL_newlib(L, functions) (luaL_newlibtable(L, functions), luaL_setfuncs(L, functions, 0))

/* String buffers. The macros write to the fields directly, so the layout is part of the ABI. */

typedef struct luaL_Buffer {
  char *b;     /* the bytes: those below at first, then a block that the stack anchors */
  size_t size; /* the room at `b` */
  size_t n;    /* the bytes in use */
  lua_State *L;
  char initb[LUAL_BUFFERSIZE];
} luaL_Buffer;

LUALIB_API void (luaL_buffinit)(lua_State *L, luaL_Buffer *B);
LUALIB_API char *(luaL_buffinitsize)(lua_State *L, luaL_Buffer *B, size_t size);
LUALIB_API char *(luaL_prepbuffsize)(luaL_Buffer *B, size_t size);
LUALIB_API void (luaL_addlstring)(luaL_Buffer *B, const char *bytes, size_t length);
LUALIB_API void (luaL_addstring)(luaL_Buffer *B, const char *text);
LUALIB_API void (luaL_addvalue)(luaL_Buffer *B);
LUALIB_API void (luaL_pushresult)(luaL_Buffer *B);
LUALIB_API void (luaL_pushresultsize)(luaL_Buffer *B, size_t size);

#define luaL_prepbuffer(B) luaL_prepbuffsize(B, LUAL_BUFFERSIZE)
#define luaL_addchar(B, byte) \
  ((void)((B)->n < (B)->size || luaL_prepbuffsize((B), 1)), ((B)->b[(B)->n++] = (byte)))
#define luaL_addsize(B, count) ((B)->n += (count))

/* Files. The `io` library accepts any userdata that starts with a luaL_Stream and has the
   metatable named LUA_FILEHANDLE. */

#define LUA_FILEHANDLE "FILE*"

typedef struct luaL_Stream {
  FILE *f;
  lua_CFunction closef; /* null once closed */
} luaL_Stream;

/* Names from earlier versions. */

#ifdef LUA_COMPAT_MODULE
LUALIB_API void (luaL_pushmodule)(lua_State *L, const char *name, int size);
LUALIB_API void (luaL_openlib)(lua_State *L, const char *name, const luaL_Reg *functions,
                               int upvalues);

#define luaL_register(L, name, functions) (luaL_openlib(L, (name), (functions), 0))
#endif

#endif
