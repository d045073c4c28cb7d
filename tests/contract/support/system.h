/* What the cases need of the system besides standard C and threads. */
#ifndef CONTRACT_SYSTEM_H
#define CONTRACT_SYSTEM_H

static inline const char *last_component(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#include <windows.h>

#define ON_WINDOWS(there, elsewhere) there
#define SYSTEM_NAME "windows"

static inline HMODULE lua_library(void) {
  char name[16];
  snprintf(name, sizeof name, "lua5%d.dll", LUA_VERSION_NUM - 500);
  return GetModuleHandleA(name);
}

static inline void *find_export(const char *name) { return (void *)GetProcAddress(lua_library(), name); }

static inline void list_libraries(FILE *out) {
  char path[1024];
  fprintf(out, "%s\n", GetModuleFileNameA(lua_library(), path, sizeof path) ? path : "(nothing)");
}

static inline int setenv(const char *name, const char *value, int replaces) {
  return replaces || !getenv(name) ? _putenv_s(name, value) : 0;
}

static inline int unsetenv(const char *name) { return _putenv_s(name, ""); }

#else

#include <dlfcn.h>
#include <link.h>

#define ON_WINDOWS(there, elsewhere) elsewhere
#ifdef __GLIBC__
#define SYSTEM_NAME "glibc"
#else
#define SYSTEM_NAME "musl"
#endif

static inline void *find_export(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static inline int list_if_lua(struct dl_phdr_info *object, size_t size, void *out) {
  const char *name = last_component(object->dlpi_name);
  if (strncmp(name, "liblua5.", 8) == 0 || strncmp(name, "liblua.so", 9) == 0)
    fprintf((FILE *)out, "%s\n", object->dlpi_name);
  return 0;
}

/* Writes the file that provides the API, and every liblua that is loaded. */
static inline void list_libraries(FILE *out) {
  Dl_info info;
  fprintf(out, "%s\n", dladdr(find_export("lua_newstate"), &info) ? info.dli_fname : "(nothing)");
  dl_iterate_phdr(list_if_lua, out);
}

#endif

static inline int is_on(const char *system) { return strcmp(system, SYSTEM_NAME) == 0; }

/* Whether the module with this path, but for its extension, is gone. musl unloads nothing. */
static inline int has_unloaded(const char *stem) {
  char path[100];
  snprintf(path, sizeof path, ON_WINDOWS("%s.dll", "%s.so"), stem);
  return is_on("musl") || !ON_WINDOWS(GetModuleHandleA(last_component(path)), dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

#endif
