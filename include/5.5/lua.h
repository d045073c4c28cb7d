/* Perigee: the C API of Lua 5.5, which section 4 of the Lua 5.5 Reference Manual describes.
   Lua is a language by Lua.org, PUC-Rio. */
#ifndef lua_h
#define lua_h

#include <stdarg.h>
#include <stddef.h>

#include "luaconf.h"

/* Version. Build tools read these lines as text, so the values are literals. */

#define LUA_VERSION_MAJOR_N 5
#define LUA_VERSION_MINOR_N 5
#define LUA_VERSION_RELEASE_N 1
#define LUA_VERSION_MAJOR "5"
#define LUA_VERSION_MINOR "5"
#define LUA_VERSION_RELEASE "1"
#define LUA_VERSION_NUM 505
#define LUA_VERSION_RELEASE_NUM 50501
#define LUA_VERSION "Lua 5.5"
#define LUA_RELEASE "Lua 5.5.1"
#define LUA_COPYRIGHT LUA_RELEASE "  Copyright (C) 1994-2026 Lua.org, PUC-Rio"
#define LUA_AUTHORS "R. Ierusalimschy, L. H. de Figueiredo, W. Celes"

/* The value of a macro, as a string. */
#define LUAI_TOSTRAUX(tokens) #tokens
#define LUAI_TOSTR(macro) LUAI_TOSTRAUX(macro)

/* The first bytes of a binary chunk. */
#define LUA_SIGNATURE "\033Lua"

/* Types. */

typedef struct lua_State lua_State;
typedef struct lua_Debug lua_Debug;

typedef LUA_NUMBER lua_Number;
typedef LUA_INTEGER lua_Integer;
typedef LUA_UNSIGNED lua_Unsigned;
typedef LUA_KCONTEXT lua_KContext;

typedef int (*lua_CFunction)(lua_State *L);
typedef int (*lua_KFunction)(lua_State *L, int status, lua_KContext context);
typedef void *(*lua_Alloc)(void *data, void *block, size_t old_size, size_t new_size);
typedef const char *(*lua_Reader)(lua_State *L, void *data, size_t *size);
typedef int (*lua_Writer)(lua_State *L, const void *piece, size_t size, void *data);
typedef void (*lua_Hook)(lua_State *L, lua_Debug *record);
typedef void (*lua_WarnFunction)(void *data, const char *piece, int to_be_continued);

#define LUA_TNONE (-1)
#define LUA_TNIL 0
#define LUA_TBOOLEAN 1
#define LUA_TLIGHTUSERDATA 2
#define LUA_TNUMBER 3
#define LUA_TSTRING 4
#define LUA_TTABLE 5
#define LUA_TFUNCTION 6
#define LUA_TUSERDATA 7
#define LUA_TTHREAD 8
#define LUA_NUMTYPES 9

#ifdef LUA_USER_H
#include LUA_USER_H
#endif

/* States and threads. */

LUA_API const char lua_ident[];

LUA_API lua_State *(lua_newstate)(lua_Alloc allocator, void *data, unsigned seed);
LUA_API void (lua_close)(lua_State *L);
LUA_API lua_State *(lua_newthread)(lua_State *L);
LUA_API int (lua_closethread)(lua_State *L, lua_State *from);
LUA_API lua_CFunction (lua_atpanic)(lua_State *L, lua_CFunction panic);
LUA_API lua_Alloc (lua_getallocf)(lua_State *L, void **data);
LUA_API void (lua_setallocf)(lua_State *L, lua_Alloc allocator, void *data);
LUA_API lua_Number (lua_version)(lua_State *L);
LUA_API void (lua_setwarnf)(lua_State *L, lua_WarnFunction warn, void *data);
LUA_API void (lua_warning)(lua_State *L, const char *piece, int to_be_continued);

#define lua_getextraspace(L) ((void *)((char *)(L) - LUA_EXTRASPACE))
#define lua_resetthread(L) lua_closethread(L, NULL)

/* The stack. A C function starts with LUA_MINSTACK free slots. */

#define LUA_MINSTACK 20
#define LUA_REGISTRYINDEX (-(INT_MAX / 2 + 1000))
#define lua_upvalueindex(n) (LUA_REGISTRYINDEX - (n))

/* Keys of the registry. */
#define LUA_RIDX_GLOBALS 2
#define LUA_RIDX_MAINTHREAD 3
#define LUA_RIDX_LAST LUA_RIDX_MAINTHREAD

LUA_API int (lua_absindex)(lua_State *L, int idx);
LUA_API int (lua_gettop)(lua_State *L);
LUA_API void (lua_settop)(lua_State *L, int idx);
LUA_API int (lua_checkstack)(lua_State *L, int count);
LUA_API void (lua_pushvalue)(lua_State *L, int idx);
LUA_API void (lua_copy)(lua_State *L, int from, int to);
LUA_API void (lua_rotate)(lua_State *L, int idx, int count);
LUA_API void (lua_xmove)(lua_State *from, lua_State *to, int count);
LUA_API void (lua_toclose)(lua_State *L, int idx);
LUA_API void (lua_closeslot)(lua_State *L, int idx);

#define lua_pop(L, count) lua_settop(L, -(count) - 1)
#define lua_insert(L, idx) lua_rotate(L, (idx), 1)
#define lua_remove(L, idx) (lua_rotate(L, (idx), -1), lua_pop(L, 1))
#define lua_replace(L, idx) (lua_copy(L, -1, (idx)), lua_pop(L, 1))

/* Reading values. */

LUA_API int (lua_type)(lua_State *L, int idx);
LUA_API const char *(lua_typename)(lua_State *L, int type);
LUA_API int (lua_iscfunction)(lua_State *L, int idx);
LUA_API int (lua_isinteger)(lua_State *L, int idx);
LUA_API int (lua_isnumber)(lua_State *L, int idx);
LUA_API int (lua_isstring)(lua_State *L, int idx);
LUA_API int (lua_isuserdata)(lua_State *L, int idx);

#define lua_isnone(L, idx) (lua_type(L, (idx)) == LUA_TNONE)
#define lua_isnoneornil(L, idx) (lua_type(L, (idx)) <= LUA_TNIL)
#define lua_isnil(L, idx) (lua_type(L, (idx)) == LUA_TNIL)
#define lua_isboolean(L, idx) (lua_type(L, (idx)) == LUA_TBOOLEAN)
#define lua_islightuserdata(L, idx) (lua_type(L, (idx)) == LUA_TLIGHTUSERDATA)
#define lua_istable(L, idx) (lua_type(L, (idx)) == LUA_TTABLE)
#define lua_isfunction(L, idx) (lua_type(L, (idx)) == LUA_TFUNCTION)
#define lua_isthread(L, idx) (lua_type(L, (idx)) == LUA_TTHREAD)

LUA_API int (lua_toboolean)(lua_State *L, int idx);
LUA_API lua_Integer (lua_tointegerx)(lua_State *L, int idx, int *converted);
LUA_API lua_Number (lua_tonumberx)(lua_State *L, int idx, int *converted);
LUA_API const char *(lua_tolstring)(lua_State *L, int idx, size_t *length);
LUA_API lua_CFunction (lua_tocfunction)(lua_State *L, int idx);
LUA_API void *(lua_touserdata)(lua_State *L, int idx);
LUA_API lua_State *(lua_tothread)(lua_State *L, int idx);
LUA_API const void *(lua_topointer)(lua_State *L, int idx);
LUA_API lua_Unsigned (lua_rawlen)(lua_State *L, int idx);

#define lua_tointeger(L, idx) lua_tointegerx(L, (idx), NULL)
#define lua_tonumber(L, idx) lua_tonumberx(L, (idx), NULL)
#define lua_tostring(L, idx) lua_tolstring(L, (idx), NULL)

/* `out` must have room for LUA_N2SBUFFSZ bytes. */
#define LUA_N2SBUFFSZ 64
LUA_API unsigned (lua_numbertocstring)(lua_State *L, int idx, char *out);

/* Pushing values. */

LUA_API void (lua_pushnil)(lua_State *L);
LUA_API void (lua_pushboolean)(lua_State *L, int truth);
LUA_API void (lua_pushinteger)(lua_State *L, lua_Integer n);
LUA_API void (lua_pushnumber)(lua_State *L, lua_Number n);
LUA_API const char *(lua_pushlstring)(lua_State *L, const char *bytes, size_t length);
LUA_API const char *(lua_pushexternalstring)(lua_State *L, const char *bytes, size_t length,
                                             lua_Alloc release, void *data);
LUA_API const char *(lua_pushstring)(lua_State *L, const char *text);
LUA_API const char *(lua_pushfstring)(lua_State *L, const char *format, ...);
LUA_API const char *(lua_pushvfstring)(lua_State *L, const char *format, va_list items);
LUA_API void (lua_pushcclosure)(lua_State *L, lua_CFunction function, int upvalues);
LUA_API void (lua_pushlightuserdata)(lua_State *L, void *pointer);
LUA_API int (lua_pushthread)(lua_State *L);
LUA_API void (lua_createtable)(lua_State *L, int array_size, int hash_size);
LUA_API void *(lua_newuserdatauv)(lua_State *L, size_t size, int user_values);
LUA_API size_t (lua_stringtonumber)(lua_State *L, const char *text);

#define lua_pushliteral(L, text) lua_pushstring(L, "" text)
#define lua_pushcfunction(L, function) lua_pushcclosure(L, (function), 0)
#define lua_pushglobaltable(L) ((void)lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS))
#define lua_newtable(L) lua_createtable(L, 0, 0)
#define lua_newuserdata(L, size) lua_newuserdatauv(L, size, 1)

/* Tables, metatables and user values. A getter returns the type of the value that it pushes. */

LUA_API int (lua_getglobal)(lua_State *L, const char *name);
LUA_API int (lua_gettable)(lua_State *L, int idx);
LUA_API int (lua_getfield)(lua_State *L, int idx, const char *name);
LUA_API int (lua_geti)(lua_State *L, int idx, lua_Integer key);
LUA_API int (lua_rawget)(lua_State *L, int idx);
LUA_API int (lua_rawgeti)(lua_State *L, int idx, lua_Integer key);
LUA_API int (lua_rawgetp)(lua_State *L, int idx, const void *key);
LUA_API int (lua_getiuservalue)(lua_State *L, int idx, int n);

LUA_API void (lua_setglobal)(lua_State *L, const char *name);
LUA_API void (lua_settable)(lua_State *L, int idx);
LUA_API void (lua_setfield)(lua_State *L, int idx, const char *name);
LUA_API void (lua_seti)(lua_State *L, int idx, lua_Integer key);
LUA_API void (lua_rawset)(lua_State *L, int idx);
LUA_API void (lua_rawseti)(lua_State *L, int idx, lua_Integer key);
LUA_API void (lua_rawsetp)(lua_State *L, int idx, const void *key);
LUA_API int (lua_setiuservalue)(lua_State *L, int idx, int n);

LUA_API int (lua_getmetatable)(lua_State *L, int idx);
LUA_API int (lua_setmetatable)(lua_State *L, int idx);
LUA_API int (lua_next)(lua_State *L, int idx);

#define lua_register(L, name, function) (lua_pushcfunction(L, (function)), lua_setglobal(L, (name)))
#define lua_getuservalue(L, idx) lua_getiuservalue(L, idx, 1)
#define lua_setuservalue(L, idx) lua_setiuservalue(L, idx, 1)

/* Operators. */

#define LUA_OPADD 0
#define LUA_OPSUB 1
#define LUA_OPMUL 2
#define LUA_OPMOD 3
#define LUA_OPPOW 4
#define LUA_OPDIV 5
#define LUA_OPIDIV 6
#define LUA_OPBAND 7
#define LUA_OPBOR 8
#define LUA_OPBXOR 9
#define LUA_OPSHL 10
#define LUA_OPSHR 11
#define LUA_OPUNM 12
#define LUA_OPBNOT 13

#define LUA_OPEQ 0
#define LUA_OPLT 1
#define LUA_OPLE 2

LUA_API void (lua_arith)(lua_State *L, int operation);
LUA_API int (lua_compare)(lua_State *L, int left, int right, int comparison);
LUA_API int (lua_rawequal)(lua_State *L, int left, int right);
LUA_API void (lua_concat)(lua_State *L, int count);
LUA_API void (lua_len)(lua_State *L, int idx);

/* Calls, errors and coroutines. */

#define LUA_MULTRET (-1)

#define LUA_OK 0
#define LUA_YIELD 1
#define LUA_ERRRUN 2
#define LUA_ERRSYNTAX 3
#define LUA_ERRMEM 4
#define LUA_ERRERR 5

LUA_API void (lua_callk)(lua_State *L, int arguments, int results, lua_KContext context,
                         lua_KFunction continuation);
LUA_API int (lua_pcallk)(lua_State *L, int arguments, int results, int handler,
                         lua_KContext context, lua_KFunction continuation);
LUA_API int (lua_error)(lua_State *L);
LUA_API int (lua_resume)(lua_State *L, lua_State *from, int arguments, int *results);
LUA_API int (lua_yieldk)(lua_State *L, int results, lua_KContext context,
                         lua_KFunction continuation);
LUA_API int (lua_isyieldable)(lua_State *L);
LUA_API int (lua_status)(lua_State *L);

#define lua_call(L, arguments, results) lua_callk(L, (arguments), (results), 0, NULL)
#define lua_pcall(L, arguments, results, handler) \
  lua_pcallk(L, (arguments), (results), (handler), 0, NULL)
#define lua_yield(L, results) lua_yieldk(L, (results), 0, NULL)

/* Chunks. */

LUA_API int (lua_load)(lua_State *L, lua_Reader reader, void *data, const char *name,
                       const char *mode);
LUA_API int (lua_dump)(lua_State *L, lua_Writer writer, void *data, int strip);

/* The collector. */

#define LUA_GCSTOP 0
#define LUA_GCRESTART 1
#define LUA_GCCOLLECT 2
#define LUA_GCCOUNT 3
#define LUA_GCCOUNTB 4
#define LUA_GCSTEP 5
#define LUA_GCISRUNNING 6
#define LUA_GCGEN 7
#define LUA_GCINC 8
#define LUA_GCPARAM 9

/* What LUA_GCPARAM reads and sets, and how many there are. */
#define LUA_GCPMINORMUL 0
#define LUA_GCPMAJORMINOR 1
#define LUA_GCPMINORMAJOR 2
#define LUA_GCPPAUSE 3
#define LUA_GCPSTEPMUL 4
#define LUA_GCPSTEPSIZE 5
#define LUA_GCPN 6

LUA_API int (lua_gc)(lua_State *L, int option, ...);

/* Debugging. */

#define LUA_HOOKCALL 0
#define LUA_HOOKRET 1
#define LUA_HOOKLINE 2
#define LUA_HOOKCOUNT 3
#define LUA_HOOKTAILCALL 4

#define LUA_MASKCALL (1 << LUA_HOOKCALL)
#define LUA_MASKRET (1 << LUA_HOOKRET)
#define LUA_MASKLINE (1 << LUA_HOOKLINE)
#define LUA_MASKCOUNT (1 << LUA_HOOKCOUNT)

/* Each letter is the option of lua_getinfo that fills the field in. */
struct lua_Debug {
  int event;
  const char *name;           /* n */
  const char *namewhat;       /* n */
  const char *what;           /* S */
  const char *source;         /* S */
  size_t srclen;              /* S */
  int currentline;            /* l */
  int linedefined;            /* S */
  int lastlinedefined;        /* S */
  unsigned char nups;         /* u */
  unsigned char nparams;      /* u */
  char isvararg;              /* u */
  unsigned char extraargs;    /* t */
  char istailcall;            /* t */
  int ftransfer;              /* r */
  int ntransfer;              /* r */
  char short_src[LUA_IDSIZE]; /* S */
  struct CallInfo *i_ci;      /* private */
};

LUA_API int (lua_getstack)(lua_State *L, int level, lua_Debug *record);
LUA_API int (lua_getinfo)(lua_State *L, const char *options, lua_Debug *record);
LUA_API const char *(lua_getlocal)(lua_State *L, const lua_Debug *record, int n);
LUA_API const char *(lua_setlocal)(lua_State *L, const lua_Debug *record, int n);
LUA_API const char *(lua_getupvalue)(lua_State *L, int idx, int n);
LUA_API const char *(lua_setupvalue)(lua_State *L, int idx, int n);
LUA_API void *(lua_upvalueid)(lua_State *L, int idx, int n);
LUA_API void (lua_upvaluejoin)(lua_State *L, int idx, int n, int source_idx, int source_n);
LUA_API void (lua_sethook)(lua_State *L, lua_Hook hook, int mask, int count);
LUA_API lua_Hook (lua_gethook)(lua_State *L);
LUA_API int (lua_gethookmask)(lua_State *L);
LUA_API int (lua_gethookcount)(lua_State *L);

#endif
