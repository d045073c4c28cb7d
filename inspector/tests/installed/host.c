/* host SCRIPT [ARGUMENT]: a program that embeds Lua as others do, and knows nothing of Perigee. Once the
   script has ended it waits for the end of its input. With OWN_ALLOCATOR set, it brings one. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static lua_State *open_state(void);

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  (void)data, (void)old_size;
  if (size) return realloc(block, size);
  free(block);
  return NULL;
}

/* Tells the test that the script is where it should be. */
static int ready(lua_State *L) {
  (void)L;
  printf("ready %d\n", getpid());
  fflush(stdout);
  return 0;
}

static int await_line(lua_State *L) {
  char line[16];
  lua_pushboolean(L, fgets(line, sizeof line, stdin) != NULL);
  return 1;
}

static int burn(lua_State *L) {
  for (volatile int turn = 0; turn < 100000; turn++) (void)L;
  return 0;
}

static int call_back(lua_State *L) {
  lua_call(L, lua_gettop(L) - 1, 0);
  return 0;
}

/* No table has this function. */
static int unlisted_function(lua_State *L) { return call_back(L); }

static int get_unlisted(lua_State *L) {
  lua_pushcfunction(L, unlisted_function);
  return 1;
}

static int crash(lua_State *L) {
  (void)L;
  abort();
}

/* Overwrites the fields of a table, as a faulty module might. */
static int scribble(lua_State *L) {
  memset((char *)lua_topointer(L, 1) + 16, (int)lua_tointeger(L, 2), 32);
  return 0;
}

static void *run_source(void *source) {
  lua_State *L = open_state();
  if (luaL_loadbuffer(L, source, strlen(source), "@worker.lua") || lua_pcall(L, 0, 0, 0)) abort();
  return NULL;
}

/* Runs source text in a new state, on a thread of its own. */
static int spawn(lua_State *L) {
  pthread_t thread;
  return pthread_create(&thread, NULL, run_source, strdup(luaL_checkstring(L, 1)));
}

static int open_and_close(lua_State *L) {
  (void)L;
  lua_close(open_state());
  return 0;
}

static lua_State *open_state(void) {
  static const luaL_Reg functions[] = {
      {"ready", ready}, {"await_line", await_line}, {"burn", burn},         {"call_back", call_back},
      {"crash", crash}, {"scribble", scribble},     {"spawn", spawn},       {"get_unlisted", get_unlisted},
      {"open_and_close", open_and_close},           {NULL, NULL},
  };
#if LUA_VERSION_NUM >= 505
  lua_State *L = getenv("OWN_ALLOCATOR") ? lua_newstate(allocate, NULL, getpid()) : luaL_newstate();
#else
  lua_State *L = getenv("OWN_ALLOCATOR") ? lua_newstate(allocate, NULL) : luaL_newstate();
#endif
  luaL_openlibs(L);
  for (const luaL_Reg *it = functions; it->name; it++) lua_register(L, it->name, it->func);
  return L;
}

int main(int count, char **words) {
  lua_State *L = open_state();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (luaL_loadfile(L, words[1]) || (lua_pushstring(L, count > 2 ? words[2] : ""), lua_pcall(L, 1, 0, 0))) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    return 3;
  }
  while (getchar() != EOF) continue;
  lua_close(L);
  return 0;
}
