/* Prints how many steps a cycle takes, and how many cycles a megabyte of garbage takes, over a grid
   of heaps and settings. Each line is a name, a tab and a count. measure [SHAPE...] narrows it. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* A live heap is an array of `count` results of `item`, in which `i` is the index. */
static const struct {
  const char *name, *item;
  int count;
} shapes[] = {
    {"empty", "nil", 0},
    {"tables", "{i}", 5000},
    {"records", "{x = i, y = i, name = 'name'}", 3000},
    {"strings", "'string ' .. i", 6000},
    {"texts", "('x'):rep(500) .. i", 1000},
    {"array", "i", 60000},
    {"arrays", "numbers(4096)", 12},
    {"closures", "function() return i end", 5000},
    {"userdata", "resource()", 5000},
    {"threads", "coroutine.create(function() end)", 500},
};

static const int pauses[] = {50, 100, 120, 200, 400};
static const int multipliers[] = {LUA_VERSION_NUM == 501 ? 0 : 40, 100, 200, 400, LUA_VERSION_NUM >= 504 ? 1000 : 5000};
static const int kilobytes[] = {0, 1, 16, 200};
#if LUA_VERSION_NUM >= 504
static const int step_sizes[] = {6, 13, 18};
#else
static const int step_sizes[] = {0};
#endif

static lua_State *L;
static char heap_name[64];
static int cycles, is_watching;

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  (void)data, (void)old_size;
  if (size) return realloc(block, size);
  free(block);
  return NULL;
}

static void push_finalized(lua_State *L, const char *metatable) {
  lua_newuserdata(L, 32);
  luaL_getmetatable(L, metatable);
  lua_setmetatable(L, -2);
}

static int resource(lua_State *L) { return push_finalized(L, "resource"), 1; }
static int release(lua_State *L) { return (void)L, 0; }

/* The finalizer of an object that each cycle finds, and that asks for the next. In 5.3 it is used
   again, since allocating here would put off the next step. */
static int end_cycle(lua_State *L) {
  cycles++;
  if (!is_watching) return 0;
  if (LUA_VERSION_NUM != 503) lua_newuserdata(L, 1);
  luaL_getmetatable(L, "sentinel");
  lua_setmetatable(L, -2);
  return 0;
}

static void define(const char *metatable, lua_CFunction finalizer) {
  luaL_newmetatable(L, metatable);
  lua_pushcfunction(L, finalizer);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
}

static void open_heap(int shape, int has_own_allocator) {
#if LUA_VERSION_NUM >= 505
  L = has_own_allocator ? lua_newstate(allocate, NULL, 0) : luaL_newstate();
#else
  L = has_own_allocator ? lua_newstate(allocate, NULL) : luaL_newstate();
#endif
  luaL_openlibs(L);
  define("resource", release);
  define("sentinel", end_cycle);
  lua_register(L, "resource", resource);
  lua_pushfstring(L,
                  "local function numbers(n) local t = {} for i = 1, n do t[i] = i end return t end "
                  "live = {} for i = 1, %d do live[i] = %s end",
                  shapes[shape].count, shapes[shape].item);
  if (luaL_dostring(L, lua_tostring(L, -1))) exit(2);
  lua_settop(L, 0);
  snprintf(heap_name, sizeof heap_name, "%s, %s", shapes[shape].name, has_own_allocator ? "lua_newstate" : "luaL_newstate");
  is_watching = 1;
  push_finalized(L, "sentinel");
  lua_pop(L, 1);
}

static void close_heap(void) {
  is_watching = 0;
  lua_close(L);
}

static void configure(int pause, int multiplier, int step_size) {
#if LUA_VERSION_NUM >= 505
  lua_gc(L, LUA_GCINC);
  lua_gc(L, LUA_GCPARAM, LUA_GCPPAUSE, pause);
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, multiplier);
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPSIZE, 1 << step_size);
#elif LUA_VERSION_NUM == 504
  lua_gc(L, LUA_GCINC, pause, multiplier, step_size);
#else
  (void)step_size;
  lua_gc(L, LUA_GCSETPAUSE, pause);
  lua_gc(L, LUA_GCSETSTEPMUL, multiplier);
#endif
  lua_gc(L, LUA_GCCOLLECT, 0);
}

static int step(int size) {
#if LUA_VERSION_NUM >= 505
  return lua_gc(L, LUA_GCSTEP, (size_t)size * 1024);
#else
  return lua_gc(L, LUA_GCSTEP, size);
#endif
}

/* Makes a table, which counts as 128 bytes whatever it takes. */
static void make_garbage(void) {
  lua_createtable(L, 0, 2);
  lua_pop(L, 1);
}

/* Measures a few whole cycles after the first. A step of `frame_kilobytes`, unless that is negative,
   follows each 4 KB of garbage. */
static double cycles_to_a_megabyte(int frame_kilobytes) {
  enum { MEASURED = 2, TABLES_IN_A_FRAME = 32, TABLES_IN_A_MEGABYTE = 8192 };
  long tables = 0, first = 0;
  int first_cycles = 0;
  for (cycles = 0; !first || cycles < first_cycles + MEASURED;) {
    make_garbage();
    if (++tables % TABLES_IN_A_FRAME == 0 && frame_kilobytes >= 0) step(frame_kilobytes);
    if (!first && cycles) first = tables, first_cycles = cycles;
  }
  return (double)(cycles - first_cycles) * TABLES_IN_A_MEGABYTE / (tables - first);
}

static int steps_to_a_cycle(int size) {
  int steps = 1;
  while (!step(size)) steps++;
  return steps;
}

static void measure_incremental(int multiplier, int step_size) {
  char settings[128];
  snprintf(settings, sizeof settings, "%s, multiplier %d, step size %d", heap_name, multiplier, step_size);
  for (int p = 0; p < LENGTH(pauses); p++) {
    /* A collector that is slower than allocation lets each cycle outgrow the last. */
    if (LUA_VERSION_NUM < 504 && multiplier > 0 && multiplier < 100 && pauses[p] > 100) continue;
    configure(pauses[p], multiplier, step_size);
    printf("%s, pause %d: cycles\t%g\n", settings, pauses[p], cycles_to_a_megabyte(-1));
  }
  for (int k = 0; k < LENGTH(kilobytes); k++) {
    for (int pause = 100; pause <= 200; pause += 100) {
      configure(pause, multiplier, step_size);
      printf("%s, pause %d: steps of %d\t%d\n", settings, pause, kilobytes[k], steps_to_a_cycle(kilobytes[k]));
    }
    printf("%s: cycles with steps of %d\t%g\n", settings, kilobytes[k], cycles_to_a_megabyte(kilobytes[k]));
  }
}

#if LUA_VERSION_NUM >= 504
static void measure_generational(void) {
  static const int minors[] = {5, 20, 50, 100}, majors[] = {52, 100, 400};
  for (int minor = 0; minor < LENGTH(minors); minor++) {
    for (int major = 0; major < LENGTH(majors); major++) {
#if LUA_VERSION_NUM >= 505
      lua_gc(L, LUA_GCPARAM, LUA_GCPMINORMUL, minors[minor]);
      lua_gc(L, LUA_GCPARAM, LUA_GCPMINORMAJOR, majors[major]);
#endif
      lua_gc(L, LUA_GCGEN, minors[minor], majors[major]);
      lua_gc(L, LUA_GCCOLLECT);
      printf("%s, minor %d, major %d: cycles\t%g\n", heap_name, minors[minor], majors[major], cycles_to_a_megabyte(-1));
    }
  }
}
#endif

static int is_chosen(const char *name, char **words) {
  int found = !*words;
  for (; *words; words++) found |= strcmp(*words, name) == 0;
  return found;
}

int main(int count, char **words) {
  (void)count;
  for (int shape = 0; shape < LENGTH(shapes); shape++) {
    if (!is_chosen(shapes[shape].name, words + 1)) continue;
    for (int has_own_allocator = 0; has_own_allocator < 2; has_own_allocator++) {
      open_heap(shape, has_own_allocator);
      /* A small heap earns its allowance over many cycles. */
      for (int turn = 0; turn < 30; turn++) lua_gc(L, LUA_GCCOLLECT, 0);
      printf("%s, untouched: cycles\t%g\n", heap_name, cycles_to_a_megabyte(-1));
      for (int m = 0; m < LENGTH(multipliers); m++)
        for (int s = 0; s < LENGTH(step_sizes); s++) measure_incremental(multipliers[m], step_sizes[s]);
#if LUA_VERSION_NUM >= 504
      measure_generational();
#endif
      close_heap();
    }
  }
  return 0;
}
