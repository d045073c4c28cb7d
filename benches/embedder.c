/*
 * Runs the rows of the groups `hosts`, `pauses` and `memory`. A file of rows returns a table of
 * functions, and gets what only C can do from the global table `host`.
 *
 *   embedder list FILE             the names of its rows
 *   embedder run FILE ROW          call a row and print its checksum, if it has one
 *   embedder frames FILE ROW MODE  time the frames of a row; MODE is incremental or generational
 *
 * Every mode reports on stderr the library that it is running on.
 */
#define _GNU_SOURCE
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "hosts/bindings.h"
#include "support.h"

enum { MIN_FRAMES = 30000, MAX_FRAMES = 600000, MIN_CYCLES = 3 };

static int nothing(lua_State *L) {
  (void)L;
  return 0;
}

/* host.userdata(size, metatable) */
static int new_userdata(lua_State *L) {
  size_t size = (size_t)luaL_checkinteger(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  memset(lua_newuserdata(L, size), 0, size);
  lua_pushvalue(L, 2);
  lua_setmetatable(L, -2);
  return 1;
}

/* host.long_named() makes a userdata of a type with a long name, and host.long_named(it) checks it. */
static int long_named(lua_State *L) {
  static const char name[] = "sol.game::physics::RigidBody<game::math::Vector<float, 3>>";
  if (lua_gettop(L) > 0) {
    lua_pushinteger(L, *(int *)luaL_checkudata(L, 1, name));
  } else {
    *(int *)lua_newuserdata(L, sizeof(int)) = 1;
    luaL_newmetatable(L, name);
    lua_setmetatable(L, -2);
  }
  return 1;
}

/* host.caller_line() asks what a logger or a profiler asks. */
static int caller_line(lua_State *L) {
  lua_Debug record;
  if (!lua_getstack(L, 1, &record) || !lua_getinfo(L, "Sl", &record)) return 0;
  lua_pushinteger(L, record.currentline);
  return 1;
}

static long hook_calls;

static void count_call(lua_State *L, lua_Debug *event) {
  (void)L, (void)event;
  hook_calls++;
}

/* host.hook(event [, period]) sets a hook, and host.hook() ends it and says how often it ran. */
static int set_hook(lua_State *L) {
  static const char *const names[] = {"none", "call", "line", "count", NULL};
  static const int masks[] = {0, LUA_MASKCALL, LUA_MASKLINE, LUA_MASKCOUNT};
  int mask = masks[luaL_checkoption(L, 1, "none", names)];
  lua_sethook(L, count_call, mask, (int)luaL_optinteger(L, 2, 0));
  lua_pushinteger(L, hook_calls);
  return 1;
}

/* host.limit(bytes) sets a memory limit, in a library that has one. */
static int set_limit(lua_State *L) {
  void (*set)(lua_State *, size_t);
  *(void **)&set = dlsym(RTLD_DEFAULT, "perigee_set_memory_limit");
  if (set) set(L, (size_t)luaL_checkinteger(L, 1));
  return 0;
}

/* Returns a state with the table of rows on its stack. */
static lua_State *open_rows(const char *path) {
  static const luaL_Reg functions[] = {
      {"nothing", nothing},       {"userdata", new_userdata}, {"body", new_body},
      {"long_named", long_named}, {"hook", set_hook},         {"caller_line", caller_line},
      {"limit", set_limit},       {NULL, NULL},
  };
  lua_State *L = with_libs(luaL_newstate());
  register_body(L);
  lua_newtable(L);
  set_functions(L, functions);
  lua_setglobal(L, "host");
  check(L, luaL_loadfile(L, path));
  check(L, lua_pcall(L, 0, 1, 0));
  if (!lua_istable(L, -1)) die("the file returns no rows");
  return L;
}

static void call_row(lua_State *L, const char *name, int results) {
  lua_getfield(L, -1, name);
  if (lua_isnil(L, -1)) die("no such row");
  check(L, lua_pcall(L, 0, results, 0));
}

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

/* Either way the collector has just finished a cycle. */
static void start_collector(lua_State *L, const char *mode) {
  if (strcmp(mode, "incremental") == 0) lua_gc(L, LUA_GCCOLLECT, 0);
#if LUA_VERSION_NUM >= 504
  else if (strcmp(mode, "generational") == 0) lua_gc(L, LUA_GCGEN, 0, 0);
#endif
  else die("no such mode of the collector");
}

/* Plays frames with the function on top of the stack, which gets the number of each. */
static void time_frames(lua_State *L) {
  int frames = 0, slow_frames = 0;
  double longest = 0, start = thread_milliseconds(), previous = start;
  while (frames < MIN_FRAMES || cycles < MIN_CYCLES) {
    if (++frames == MAX_FRAMES) die("the collector does not finish its cycles");
    if (!sentinel_waiting) drop_sentinel(L);
    lua_pushvalue(L, -1);
    lua_pushinteger(L, frames);
    check(L, lua_pcall(L, 1, 0, 0));
    double now = thread_milliseconds(), taken = now - previous;
    if (taken > longest) longest = taken;
    if (taken > 1) slow_frames++;
    previous = now;
  }
  printf("longest_frame_ms %f\nmean_frame_ms %f\n", longest, (previous - start) / frames);
  printf("frames_over_1ms %d\n", slow_frames);
}

int main(int argc, char **argv) {
  static const char usage[] = "usage: embedder list FILE | run FILE ROW | frames FILE ROW MODE";
  report_library();
  if (argc < 3) die(usage);
  lua_State *L = open_rows(argv[2]);
  if (argc == 3 && strcmp(argv[1], "list") == 0) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) puts(lua_tostring(L, -2));
  } else if (argc == 4 && strcmp(argv[1], "run") == 0) {
    call_row(L, argv[3], 1);
    if (lua_isnumber(L, -1)) printf("%.17g\n", (double)lua_tonumber(L, -1));
  } else if (argc == 5 && strcmp(argv[1], "frames") == 0) {
    call_row(L, argv[3], 1);
    start_collector(L, argv[4]);
    time_frames(L);
  } else {
    die(usage);
  }
  lua_close(L);
  return EXIT_SUCCESS;
}
