/* host SCRIPT [ARGUMENT]: a program that embeds Lua as others do, and knows nothing of Perigee. Once the
   script has ended it waits for the end of its input. With OWN_ALLOCATOR set, it brings one, and with
   SHARED_ARENA too, that one gives out shared memory. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

static lua_State *open_state(void);

static void *take_from_arena(void *block, size_t old_size, size_t size) {
  static char *next;
  if (!next) next = mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  char *moved = next;
  next += (size + 15) & -16;
  if (block) memcpy(moved, block, old_size < size ? old_size : size);
  return size ? moved : NULL;
}

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  (void)data;
  if (getenv("SHARED_ARENA")) return take_from_arena(block, old_size, size);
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

static ucontext_t scheduler, fibers[2];

/* fiber(index [, source]) starts or resumes a fiber, until it parks. Their stacks are neighbours. */
static int fiber(lua_State *L) {
  static char stacks[2][1 << 17];
  int index = (int)lua_tointeger(L, 1);
  if (lua_isstring(L, 2)) {
    getcontext(&fibers[index]);
    fibers[index].uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = sizeof stacks[index]};
    makecontext(&fibers[index], (void (*)(void))run_source, 1, lua_tostring(L, 2));
  }
  return swapcontext(&scheduler, &fibers[index]);
}

static int park(lua_State *L) { return swapcontext(&fibers[lua_tointeger(L, 1)], &scheduler); }

static void wait_in_handler(int number) {
  (void)number, ready(NULL);
  pause();
}

/* Crashes, into a handler that has a stack of its own and waits there. */
static int crash_into_handler(lua_State *L) {
  stack_t stack = {.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  (void)L, sigaltstack(&stack, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK}, NULL);
  return raise(SIGSEGV);
}

static int become_daemon(lua_State *L) { return (void)L, daemon(1, 1); }

/* become(script, argument) starts this program anew. */
static int become(lua_State *L) {
  return execl("/proc/self/exe", "host", lua_tostring(L, 1), lua_tostring(L, 2), (char *)NULL);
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
      {"fiber", fiber}, {"park", park},             {"become", become},     {"become_daemon", become_daemon},
      {"open_and_close", open_and_close},           {"crash_into_handler", crash_into_handler},
      {NULL, NULL},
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
