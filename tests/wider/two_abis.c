/* two_abis ABI...: loads the library of each ABI into one process, and uses them in turn. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define CALL(library, result, name, ...) ((result (*)())dlsym(library, name))(__VA_ARGS__)

int main(int argc, char **argv) {
  void *libraries[argc], *states[argc];
  for (int i = 1; i < argc; i++) {
    char soname[32];
    snprintf(soname, sizeof soname, "liblua%s.so.0", argv[i]);
    libraries[i] = dlopen(soname, RTLD_NOW | RTLD_GLOBAL);
    if (libraries[i] == NULL || dlsym(libraries[i], "perigee_interrupt") == NULL) return 1;
    states[i] = CALL(libraries[i], void *, "luaL_newstate");
    /* 5.5 has a macro in place of luaL_openlibs. The other versions ignore the two masks. */
    const char *opener = strcmp(argv[i], "5.5") == 0 ? "luaL_openselectedlibs" : "luaL_openlibs";
    CALL(libraries[i], void, opener, states[i], ~0, 0);
  }
  for (int i = 1; i < argc; i++) {
    void *library = libraries[i], *L = states[i];
    CALL(library, int, "luaL_loadstring", L, "pcall(error) return _VERSION:sub(5)");
    CALL(library, void, dlsym(library, "lua_callk") ? "lua_callk" : "lua_call", L, 0, 1, 0L, NULL);
    if (strcmp(CALL(library, const char *, "lua_tolstring", L, -1, NULL), argv[i]) != 0) return 1;
    CALL(library, void, "lua_close", L);
  }
  puts("ok   several ABIs in one process");
  return 0;
}
