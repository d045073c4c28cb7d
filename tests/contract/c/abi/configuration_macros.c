/* Modules use macros of luaconf.h that the manuals do not mention.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#ifndef _WIN32
#define LUA_USE_LINUX
#endif
#include "check.h"

#if LUA_VERSION_NUM < 505
LUAI_FUNC int shared_function(void);
int shared_function(void) { return 1; }

#if LUA_VERSION_NUM == 504
LUAI_DDEC(int shared_variable;)
#else
SINCE_5_2(LUAI_DDEC, LUAI_DATA) int shared_variable;
#endif
SINCE_5_2(LUAI_DDEF, ) int shared_variable = 2;
#endif

int main(void) {
  lua_State *L = open_state();
#if LUA_VERSION_NUM < 505
  CHECK_INT(shared_function() + shared_variable, 3);
#else
  lua_pushliteral(L, "one");
  lua_pushliteral(L, "three");
  CHECK(lua_strlen(L, 1) == 3 && lua_objlen(L, 2) == 5 && lua_lessthan(L, 1, 2) && !lua_equal(L, 1, 2));
#endif
#if LUA_VERSION_NUM == 501
  /* What the process has buffered is written before the command starts. */
  char line[20];
  FILE *file = fopen("data", "w");
  fputs("buffered", file);
  if (is_on("windows")) file = freopen("data", "r", file); /* There the macro flushes nothing. */
  FILE *pipe = lua_popen(L, ON_WINDOWS("type data&exit 3", "cat data; exit 3"), "r");
  CHECK_STR(fgets(line, sizeof line, pipe), "buffered");
  CHECK_INT(lua_pclose(L, pipe), 1);
  fclose(file);
  luai_apicheck(L, 0);
#endif
  lua_close(L);
  return finish();
}
