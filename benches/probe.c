/*
 * Measurements that a process must take of itself. Like the host, it is built once
 * against the system's headers and reports on stderr the library that it is running on.
 *
 *   probe pauses        frame times of a loop that churns a large heap
 *   probe states COUNT  resident memory of COUNT live states with their libraries
 *
 * Each line of output is a name and a number.
 */
#define _GNU_SOURCE
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

enum { MIN_FRAMES = 60000, MAX_FRAMES = 600000, MIN_CYCLES = 5 };

/* Builds the heap and returns the function that plays one frame. */
static const char game[] =
    "local HEAP, PER_FRAME = 1000000, 100\n"
    "local heap, oldest = {}, 1\n"
    "for i = 1, HEAP do heap[i] = { x = i, y = i } end\n"
    "return function()\n"
    "  for i = 1, PER_FRAME do\n"
    "    heap[oldest] = { x = i, y = oldest }\n"
    "    oldest = oldest % HEAP + 1\n"
    "  end\n"
    "end";

/* A sentinel is garbage with a finalizer, so each one that goes marks the end of a cycle. */
static bool sentinel_waiting;
static int cycles;

static int sentinel_gone(lua_State *L) {
  (void)L;
  sentinel_waiting = false;
  cycles++;
  return 0;
}

static void drop_sentinel(lua_State *L) {
  sentinel_waiting = true;
  lua_newuserdata(L, 1);
  lua_newtable(L);
  lua_pushcfunction(L, sentinel_gone);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}

static double thread_milliseconds(void) {
  struct timespec now;
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) != 0) die("cannot read the thread's clock");
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void print_pauses(void) {
  lua_State *L = with_libs(luaL_newstate());
  check(L, luaL_loadstring(L, game));
  check(L, lua_pcall(L, 0, 1, 0));
  lua_gc(L, LUA_GCCOLLECT, 0);

  int frames = 0, slow_frames = 0;
  double longest = 0, start = thread_milliseconds(), previous = start;
  for (; frames < MIN_FRAMES || cycles < MIN_CYCLES; frames++) {
    if (frames == MAX_FRAMES) die("the collector does not finish its cycles");
    if (!sentinel_waiting) drop_sentinel(L);
    lua_pushvalue(L, -1);
    check(L, lua_pcall(L, 0, 0, 0));
    double now = thread_milliseconds(), taken = now - previous;
    if (taken > longest) longest = taken;
    if (taken > 1) slow_frames++;
    previous = now;
  }
  printf("longest_frame_ms %f\nmean_frame_ms %f\n", longest, (previous - start) / frames);
  printf("frames_over_1ms %d\nframes %d\ncycles %d\n", slow_frames, frames, cycles);
  lua_close(L);
}

static long resident_kib(void) {
  long pages;
  FILE *statm = fopen("/proc/self/statm", "r");
  if (!statm || fscanf(statm, "%*s %ld", &pages) != 1) die("cannot read /proc/self/statm");
  fclose(statm);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void print_states(long count) {
  lua_State **states = count > 0 ? calloc((size_t)count, sizeof *states) : NULL;
  if (!states) die("bad count of states");
  long before = resident_kib();
  for (long i = 0; i < count; i++) states[i] = with_libs(luaL_newstate());
  printf("resident_kib %ld\n", resident_kib() - before);
  for (long i = 0; i < count; i++) lua_close(states[i]);
  free(states);
}

int main(int argc, char **argv) {
  report_library();
  if (argc == 2 && strcmp(argv[1], "pauses") == 0) print_pauses();
  else if (argc == 3 && strcmp(argv[1], "states") == 0) print_states(atol(argv[2]));
  else die("usage: probe pauses | states COUNT");
  return EXIT_SUCCESS;
}
