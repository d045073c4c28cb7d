/* Measures the native stack that a script takes, and compares it with what the reference takes.
   PERIGEE_SHOW_STACK_USE prints the figures. */
#include "check.h"

#include <pthread.h>
#include <sys/mman.h>

/* The figures are from x86-64. Other processors save more registers in each frame. */
#ifdef __x86_64__
enum { MARGIN = 1 };
#else
enum { MARGIN = 2 };
#endif

/* Some of 5.2's frames are smaller than any other version's. */
enum { PERCENT = LUA_VERSION_NUM == 502 ? 107 : 100 };

enum { STACK_SIZE = 4 << 20, PAINT = 0xa5 };

struct Case {
  /* What the reference takes in each version from 5.5 down to 5.1, in KiB, or zero where the case does not apply. */
  int reference[5];
  const char *source;
};

static char *entry;

static void *run_painted(void *L) {
  entry = __builtin_frame_address(0);
  if (lua_pcall(L, 0, 0, 0)) CHECK_STR(lua_tostring(L, -1), "no error");
  return NULL;
}

/* How many KiB of stack `source` takes. */
static int stack_taken(lua_State *L, const char *source) {
  char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *end = stack;
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK_INT(luaL_loadstring(L, source), 0);
  memset(stack, PAINT, STACK_SIZE);
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, STACK_SIZE);
  CHECK_INT(pthread_create(&thread, &attributes, run_painted, L) || pthread_join(thread, NULL), 0);
  pthread_attr_destroy(&attributes);
  while (*end == (char)PAINT) end++;
  munmap(stack, STACK_SIZE);
  return (entry - end + 1023) / 1024;
}

static void check_stack_use(lua_State *L, const char *source, int allowed) {
  int taken = stack_taken(L, source), is_within = taken <= allowed * MARGIN * PERCENT / 100;
  if (!is_within || getenv("PERIGEE_SHOW_STACK_USE")) fprintf(stderr, "%d KiB against %d: %s\n", taken, allowed, source);
  CHECK(is_within);
}

static void check_cases(lua_State *L, const struct Case *cases, size_t count) {
  for (const struct Case *it = cases; it < cases + count; it++) {
    int reference = it->reference[505 - LUA_VERSION_NUM];
    if (reference) check_stack_use(L, it->source, reference);
  }
}
