/* Perigee: the configuration of the Lua 5.3 ABI.
   These values describe the library. Editing them does not change it. */
#ifndef luaconf_h
#define luaconf_h

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* Linkage. The API has C linkage under C++ too, in both flavours of the library. */

#if !defined(LUA_BUILD_AS_DLL)
#define PERIGEE_LINKAGE
#elif defined(LUA_CORE) || defined(LUA_LIB)
#define PERIGEE_LINKAGE __declspec(dllexport)
#else
#define PERIGEE_LINKAGE __declspec(dllimport)
#endif

#ifdef __cplusplus
#define LUA_API extern "C" PERIGEE_LINKAGE
#else
#define LUA_API extern PERIGEE_LINKAGE
#endif
#define LUALIB_API LUA_API
#define LUAMOD_API LUA_API

/* For what the files of one module share and do not export. */

#ifdef __ELF__
#define LUAI_FUNC __attribute__((visibility("hidden"))) extern
#else
#define LUAI_FUNC extern
#endif
#define LUAI_DDEC LUAI_FUNC
#define LUAI_DDEF

/* Platform switches, for source that sets one and tests the others. */

#if defined(_WIN32) && !defined(LUA_USE_C89)
#define LUA_USE_WINDOWS
#define LUA_DL_DLL
#define LUA_USE_C89
#endif

#ifdef LUA_USE_LINUX
#define LUA_USE_POSIX
#define LUA_USE_DLOPEN
#define LUA_USE_READLINE
#endif

/* Where `require` looks by default: beside the program, for which `!` stands, or in Debian's directories. */

#define LUA_VDIR "5.3"

#ifdef _WIN32

#define LUA_LDIR "!\\lua\\"
#define LUA_CDIR "!\\"
#define LUA_SHRDIR "!\\..\\share\\lua\\" LUA_VDIR "\\"

#ifndef LUA_PATH_DEFAULT
#define LUA_PATH_DEFAULT \
  LUA_LDIR "?.lua;" LUA_LDIR "?\\init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?\\init.lua;" \
  LUA_SHRDIR "?.lua;" LUA_SHRDIR "?\\init.lua;.\\?.lua;.\\?\\init.lua"
#endif
#ifndef LUA_CPATH_DEFAULT
#define LUA_CPATH_DEFAULT \
  LUA_CDIR "?.dll;" LUA_CDIR "..\\lib\\lua\\" LUA_VDIR "\\?.dll;" LUA_CDIR "loadall.dll;.\\?.dll"
#endif

#else

#if defined(__aarch64__) && defined(__GLIBC__)
#define DEB_HOST_MULTIARCH "aarch64-linux-gnu"
#elif defined(__aarch64__)
#define DEB_HOST_MULTIARCH "aarch64-linux-musl"
#elif defined(__GLIBC__)
#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"
#else
#define DEB_HOST_MULTIARCH "x86_64-linux-musl"
#endif

#define LUA_ROOT "/usr/local/"
#define LUA_ROOT2 "/usr/"
#define LUA_LDIR LUA_ROOT "share/lua/5.3/"
#define LUA_LDIR2 LUA_ROOT2 "share/lua/5.3/"
#define LUA_CDIR LUA_ROOT "lib/lua/5.3/"
#define LUA_CDIR2 LUA_ROOT2 "lib/" DEB_HOST_MULTIARCH "/lua/5.3/"
#define LUA_CDIR3 LUA_ROOT2 "lib/lua/5.3/"

#ifndef LUA_PATH_DEFAULT
#define LUA_PATH_DEFAULT \
  LUA_LDIR "?.lua;" LUA_LDIR "?/init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?/init.lua;" \
  LUA_LDIR2 "?.lua;" LUA_LDIR2 "?/init.lua;./?.lua;./?/init.lua"
#endif
#ifndef LUA_CPATH_DEFAULT
#define LUA_CPATH_DEFAULT \
  LUA_CDIR "?.so;" LUA_CDIR2 "?.so;" LUA_CDIR3 "?.so;" LUA_CDIR "loadall.so;./?.so"
#endif

#endif

/* The lines of `package.config`. */
#ifdef _WIN32
#define LUA_DIRSEP "\\"
#else
#define LUA_DIRSEP "/"
#endif
#define LUA_PATH_SEP ";"
#define LUA_PATH_MARK "?"
#define LUA_EXEC_DIR "!"

/* Numbers: 64-bit integers and doubles. */

#define LUA_INT_INT 1
#define LUA_INT_LONG 2
#define LUA_INT_LONGLONG 3
#define LUA_INT_TYPE LUA_INT_LONGLONG
#define LUA_FLOAT_FLOAT 1
#define LUA_FLOAT_DOUBLE 2
#define LUA_FLOAT_LONGDOUBLE 3
#define LUA_FLOAT_TYPE LUA_FLOAT_DOUBLE

#define LUA_INTEGER long long
#define LUA_UNSIGNED unsigned long long
#define LUA_MININTEGER LLONG_MIN
#define LUA_MAXINTEGER LLONG_MAX
#define LUA_INTEGER_FRMLEN "ll"
#define LUA_INTEGER_FMT "%lld"
#define LUAI_UACINT long long

#define LUA_NUMBER double
#define LUA_NUMBER_FRMLEN ""
#define LUA_NUMBER_FMT "%.14g"
#define LUAI_UACNUMBER double

/* Stores the integral float `n` in `*out` and gives 1, or gives 0 if it is out of range. */
#define lua_numbertointeger(n, out) \
  ((n) >= (double)LLONG_MIN && (n) < -(double)LLONG_MIN && (*(out) = (long long)(n), 1))

#define l_mathop(name) name
#define l_floor(n) (floor(n))
#define l_mathlim(name) (DBL_##name)
#define l_sprintf(out, size, format, item) snprintf(out, size, format, item)
#define lua_integer2str(out, size, n) snprintf((out), size, LUA_INTEGER_FMT, (long long)(n))
#define lua_number2str(out, size, n) snprintf((out), size, LUA_NUMBER_FMT, (double)(n))
#define lua_number2strx(L, out, size, format, n) ((void)L, snprintf(out, size, format, (double)(n)))
#define lua_pointer2str(out, size, pointer) snprintf(out, size, "%p", pointer)
#define lua_str2number(text, end) strtod((text), (end))
#define lua_strx2number(text, end) strtod((text), (end))
#ifndef lua_getlocaledecpoint
#define lua_getlocaledecpoint() (localeconv()->decimal_point[0])
#endif

/* Sizes and limits. */

#define LUA_IDSIZE 60
#define LUA_KCONTEXT intptr_t
#define LUA_EXTRASPACE (sizeof(void *))
#define LUAI_MAXSTACK 1000000
#define LUAL_BUFFERSIZE 8192
#define LUAI_BITSINT 32

/* Quotes for names in messages. */

#define LUA_QL(name) "'" name "'"
#define LUA_QS LUA_QL("%s")

/* The library behaves as if built with LUA_COMPAT_5_2. Defining it, or LUA_COMPAT_5_1, adds
   the older macros. */

#ifdef LUA_COMPAT_5_2
#define LUA_COMPAT_APIINTCASTS
#define LUA_COMPAT_BITLIB
#define LUA_COMPAT_IPAIRS
#define LUA_COMPAT_MATHLIB
#endif

#ifdef LUA_COMPAT_5_1
#define LUA_COMPAT_APIINTCASTS
#define lua_cpcall(L, function, data) \
  (lua_pushcfunction(L, (function)), lua_pushlightuserdata(L, (data)), lua_pcall(L, 1, 0, 0))
#define lua_equal(L, left, right) lua_compare(L, (left), (right), LUA_OPEQ)
#define lua_lessthan(L, left, right) lua_compare(L, (left), (right), LUA_OPLT)
#define lua_objlen(L, idx) lua_rawlen(L, (idx))
#define lua_strlen(L, idx) lua_rawlen(L, (idx))
#endif

#endif
