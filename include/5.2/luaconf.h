/* Perigee: the configuration of the Lua 5.2 ABI.
   These values describe the library. Editing them does not change it. */
#ifndef lconfig_h
#define lconfig_h

#include <limits.h>
#include <stddef.h>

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

#if defined(__STRICT_ANSI__) && !defined(LUA_ANSI)
#define LUA_ANSI
#endif

#ifdef _WIN32
#define LUA_WIN
#define LUA_DL_DLL
#endif

#ifdef LUA_USE_LINUX
#define LUA_USE_AFORMAT
#define LUA_USE_DLOPEN
#define LUA_USE_LONGLONG
#define LUA_USE_POSIX
#define LUA_USE_READLINE
#define LUA_USE_STRTODHEX
#endif

#ifdef LUA_USE_POSIX
#define LUA_USE_GMTIME_R
#define LUA_USE_ISATTY
#define LUA_USE_MKSTEMP
#define LUA_USE_POPEN
#define LUA_USE_ULONGJMP
#endif

/* Where `require` looks by default: beside the program, for which `!` stands, or in Debian's directories. */

#ifdef _WIN32

#define LUA_LDIR "!\\lua\\"
#define LUA_CDIR "!\\"

#define LUA_PATH_DEFAULT \
  LUA_LDIR "?.lua;" LUA_LDIR "?\\init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?\\init.lua;.\\?.lua"
#define LUA_CPATH_DEFAULT LUA_CDIR "?.dll;" LUA_CDIR "loadall.dll;.\\?.dll"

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

#define LUA_VDIR "5.2/"
#define LUA_ROOT "/usr/local/"
#define LUA_ROOT2 "/usr/"
#define LUA_LDIR LUA_ROOT "share/lua/5.2/"
#define LUA_LDIR2 LUA_ROOT2 "share/lua/5.2/"
#define LUA_CDIR LUA_ROOT "lib/lua/5.2/"
#define LUA_CDIR2 LUA_ROOT2 "lib/" DEB_HOST_MULTIARCH "/lua/5.2/"
#define LUA_CDIR3 LUA_ROOT2 "lib/lua/5.2/"

#define LUA_PATH_DEFAULT \
  LUA_LDIR "?.lua;" LUA_LDIR "?/init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?/init.lua;" \
  LUA_LDIR2 "?.lua;" LUA_LDIR2 "?/init.lua;./?.lua"
#define LUA_CPATH_DEFAULT \
  LUA_CDIR "?.so;" LUA_CDIR2 "?.so;" LUA_CDIR3 "?.so;" LUA_CDIR "loadall.so;./?.so"

#endif

#ifdef _WIN32
#define LUA_DIRSEP "\\"
#else
#define LUA_DIRSEP "/"
#endif

/* The variable through which a chunk reaches its globals. */
#define LUA_ENV "_ENV"

/* Numbers: doubles. The integer types appear only in the API. */

#define LUA_INTEGER ptrdiff_t
#define LUA_UNSIGNED unsigned int
#define LUA_INT32 int
#define LUAI_MEM ptrdiff_t
#define LUAI_UMEM size_t

#define LUA_NUMBER double
#define LUA_NUMBER_DOUBLE
#define LUA_NUMBER_FMT "%.14g"
#define LUA_NUMBER_SCAN "%lf"
#define LUAI_UACNUMBER double

#define l_mathop(name) (name)
#define lua_number2str(out, n) sprintf((out), LUA_NUMBER_FMT, (n))
#define lua_str2number(text, end) strtod((text), (end))
#ifdef LUA_USE_STRTODHEX
#define lua_strx2number(text, end) strtod((text), (end))
#endif

/* The format of a double, for source that reads its bits. */
#ifndef LUA_ANSI
#define LUA_IEEE754TRICK
#ifdef __x86_64__
#define LUA_IEEEENDIAN 0
#endif
#endif

/* Sizes and limits. */

#define LUA_IDSIZE 60
#define LUAI_MAXSTACK 1000000
#define LUAI_FIRSTPSEUDOIDX (-LUAI_MAXSTACK - 1000)
#define LUAI_MAXNUMBER2STR 32
#define LUAI_MAXSHORTLEN 40
#define LUAL_BUFFERSIZE BUFSIZ
#define LUAI_BITSINT 32

/* Quotes for names in messages. */

#define LUA_QL(name) "'" name "'"
#define LUA_QS LUA_QL("%s")

/* Output, for source that borrows it. */

#if defined(LUA_LIB) || defined(lua_c)
#include <stdio.h>
#define luai_writestring(bytes, length) fwrite((bytes), 1, (length), stdout)
#define luai_writeline() (luai_writestring("\n", 1), fflush(stdout))
#endif
#define luai_writestringerror(format, item) (fprintf(stderr, (format), (item)), fflush(stderr))

/* The library behaves as if built with LUA_COMPAT_ALL. Defining it adds the older names. */

#ifdef LUA_COMPAT_ALL
#define LUA_COMPAT_LOADERS
#define LUA_COMPAT_LOADSTRING
#define LUA_COMPAT_LOG10
#define LUA_COMPAT_MAXN
#define LUA_COMPAT_MODULE
#define LUA_COMPAT_UNPACK
#define lua_cpcall(L, function, data) \
  (lua_pushcfunction(L, (function)), lua_pushlightuserdata(L, (data)), lua_pcall(L, 1, 0, 0))
#define lua_equal(L, left, right) lua_compare(L, (left), (right), LUA_OPEQ)
#define lua_lessthan(L, left, right) lua_compare(L, (left), (right), LUA_OPLT)
#define lua_objlen(L, idx) lua_rawlen(L, (idx))
#define lua_strlen(L, idx) lua_rawlen(L, (idx))
#endif

#endif
