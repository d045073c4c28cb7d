/* Perigee: the configuration of the Lua 5.1 ABI.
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

/* For what the files of one module share and do not export. */

#ifdef __ELF__
#define LUAI_FUNC __attribute__((visibility("hidden"))) extern
#else
#define LUAI_FUNC extern
#endif
#define LUAI_DATA LUAI_FUNC

/* Platform switches, for source that sets one and tests the others. */

#ifdef _WIN32
#define LUA_WIN
#define LUA_DL_DLL
#endif

#ifdef LUA_USE_LINUX
#define LUA_USE_POSIX
#define LUA_USE_DLOPEN
#define LUA_USE_READLINE
#endif

#ifdef LUA_USE_POSIX
#define LUA_USE_ISATTY
#define LUA_USE_MKSTEMP
#define LUA_USE_POPEN
#define LUA_USE_ULONGJMP
#endif

#ifdef LUA_USE_DLOPEN
#define LUA_DL_DLOPEN
#endif

/* Pipes, for modules that extend `io`. `lua_pclose` tells whether the pipe could be closed. */

#ifdef LUA_USE_POPEN
#define lua_popen(L, command, mode) ((void)(L), fflush(NULL), popen((command), (mode)))
#define lua_pclose(L, pipe) ((void)(L), pclose(pipe) != -1)
#elif defined(LUA_WIN)
#define lua_popen(L, command, mode) ((void)(L), _popen((command), (mode)))
#define lua_pclose(L, pipe) ((void)(L), _pclose(pipe) != -1)
#else
#define lua_popen(L, command, mode) \
  ((void)(command), (void)(mode), luaL_error((L), "'popen' not supported"), (FILE *)NULL)
#define lua_pclose(L, pipe) ((void)(L), (void)(pipe), 0)
#endif

/* An assertion about the use of the API, which is off unless the source asks for it. */

#ifdef LUA_USE_APICHECK
#include <assert.h>
#define luai_apicheck(L, condition) { (void)(L); assert(condition); }
#else
#define luai_apicheck(L, condition) { (void)(L); }
#endif

/* Where `require` looks by default: beside the program, for which `!` stands, or in Debian's directories. */

#ifdef _WIN32

#define LUA_LDIR "!\\lua\\"
#define LUA_CDIR "!\\"

#define LUA_PATH_DEFAULT \
  ".\\?.lua;" LUA_LDIR "?.lua;" LUA_LDIR "?\\init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?\\init.lua"
#define LUA_CPATH_DEFAULT ".\\?.dll;" LUA_CDIR "?.dll;" LUA_CDIR "loadall.dll"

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
#define LUA_LDIR LUA_ROOT "share/lua/5.1/"
#define LUA_LDIR2 LUA_ROOT2 "share/lua/5.1/"
#define LUA_CDIR LUA_ROOT "lib/lua/5.1/"
#define LUA_CDIR2 LUA_ROOT2 "lib/" DEB_HOST_MULTIARCH "/lua/5.1/"
#define LUA_CDIR3 LUA_ROOT2 "lib/lua/5.1/"

#ifndef LUA_PATH_DEFAULT
#define LUA_PATH_DEFAULT \
  "./?.lua;" \
  LUA_LDIR "?.lua;" LUA_LDIR "?/init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?/init.lua;" \
  LUA_LDIR2 "?.lua;" LUA_LDIR2 "?/init.lua"
#endif
#ifndef LUA_CPATH_DEFAULT
#define LUA_CPATH_DEFAULT \
  "./?.so;" LUA_CDIR "?.so;" LUA_CDIR2 "?.so;" LUA_CDIR3 "?.so;" LUA_CDIR "loadall.so"
#endif

#endif

/* The lines of `package.config`. */
#ifdef _WIN32
#define LUA_DIRSEP "\\"
#else
#define LUA_DIRSEP "/"
#endif
#define LUA_PATHSEP ";"
#define LUA_PATH_MARK "?"
#define LUA_EXECDIR "!"
#define LUA_IGMARK "-"

/* Environment variables. */
#define LUA_PATH "LUA_PATH"
#define LUA_CPATH "LUA_CPATH"
#define LUA_INIT "LUA_INIT"

/* Numbers: every one is a double. */

#define LUA_INTEGER ptrdiff_t
#define LUA_INTFRMLEN "l"
#define LUA_INTFRM_T long

#define LUA_NUMBER double
#define LUA_NUMBER_DOUBLE
#define LUA_NUMBER_SCAN "%lf"
#define LUA_NUMBER_FMT "%.14g"
#define LUAI_UACNUMBER double
#define LUAI_MAXNUMBER2STR 32

#define lua_number2str(out, n) sprintf((out), LUA_NUMBER_FMT, (n))
#define lua_number2int(out, n) ((out) = (int)(n))
#define lua_number2integer(out, n) ((out) = (lua_Integer)(n))
#define lua_str2number(text, end) strtod((text), (end))

/* Sizes and limits. */

#define LUA_IDSIZE 60
#define LUAL_BUFFERSIZE BUFSIZ
#define LUAI_BITSINT 32
#define LUA_MAXCAPTURES 32
#define LUAI_EXTRASPACE 0
#define LUAI_GCMUL 200
#define LUAI_GCPAUSE 200
#define LUAI_MAXCALLS 20000
#define LUAI_MAXCCALLS 200
#define LUAI_MAXCSTACK 8000
#define LUAI_MAXUPVALUES 60
#define LUAI_MAXVARS 200

#define LUAI_INT32 int
#define LUAI_UINT32 unsigned int
#define LUAI_MAXINT32 INT_MAX
#define LUAI_MEM ptrdiff_t
#define LUAI_UMEM size_t
#define LUAI_USER_ALIGNMENT_T union { double u; void *s; long l; }

/* Quotes for names in messages. */

#define LUA_QL(name) "'" name "'"
#define LUA_QS LUA_QL("%s")

/* What the library keeps of Lua 5.0. */

#define LUA_COMPAT_GFIND
#define LUA_COMPAT_LSTR 1
#define LUA_COMPAT_MOD
#define LUA_COMPAT_OPENLIB
#define LUA_COMPAT_VARARG

#endif
