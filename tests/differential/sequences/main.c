/* sequences FIRST COUNT: takes the random, valid steps through the C API that each seed gives, and
   prints every result and the stack after each step. Odd seeds share the steps among fibers. */
#include "common.h"
/* These need what stands above them. */
#include "fibers.h"

#include "calls.h"
#include "values.h"

enum { STEPS_IN_SEQUENCE = 200, MOST_VALUES = 10, ROOM_FOR_STEP = 40 };

#define STEP(name, weight) {#name, name, weight}
static const struct Step {
  const char *name;
  void (*take)(lua_State *L);
  int weight;
} steps[] = {
    STEP(push, 8),           STEP(rearrange, 6),      STEP(inspect, 4),        STEP(compare, 3),
    STEP(concatenate, 2),    STEP(get, 6),            STEP(set, 6),            STEP(traverse, 2),
    STEP(use_metatable, 3),  STEP(use_user_value, 2), STEP(check_argument, 2), STEP(format, 2),
    STEP(fill_buffer, 1),    STEP(use_reference, 1),  STEP(collect, 1),        STEP(call, 8),
    STEP(raise_error, 1),    STEP(resume, 5),         STEP(describe_frame, 3), STEP(use_upvalue, 2),
    STEP(reload, 1),         STEP(set_hook, 1),
#if LUA_VERSION_NUM >= 502
    STEP(calculate, 4),      STEP(measure, 1),        STEP(display, 1),
#endif
#if LUA_VERSION_NUM >= 504
    STEP(close_slot, 2),
#endif
};

static long seed;
static int steps_left;

static void take_step(lua_State *L) {
  const struct Step *step;
  maybe_switch();
  do step = &ONE_OF(steps);
  while (below(8) >= step->weight);
  if (lua_gettop(L) > MOST_VALUES) lua_settop(L, MOST_VALUES / 2);
  luaL_checkstack(L, ROOM_FOR_STEP, NULL);
  if (lua_gettop(L) == 0) push_value(L);
  printf("\n%ld: %s", seed, step->name);
  events_left = 40;
  step->take(L);
  say_stack(L);
}

/* Returns or yields some of the stack. */
static int finish_actor(lua_State *L) {
  int results = below(lua_gettop(L) + 1);
  if (steps_left <= 0) return results;
  maybe_switch();
  luaL_checkstack(L, ROOM_FOR_STEP, NULL);
  if (below(L == running_fiber->thread ? 30 : 2) == 0) {
#if LUA_VERSION_NUM >= 502
#if LUA_VERSION_NUM >= 503
    SAY("%d", lua_isyieldable(L));
#endif
    return lua_yieldk(L, results, 9, below(2) ? continuation : NULL);
#else
    return lua_yield(L, results);
#endif
  }
#if LUA_VERSION_NUM >= 504
  if (below(10) == 0) push_closable(L), lua_toclose(L, -1);
#endif
  return results;
}

static int actor(lua_State *L) {
  SAY("called");
  say_stack(L);
  for (int count = 1 + below(7); count > 0 && !must_finish && steps_left-- > 0; count--) take_step(L);
  must_finish = 0;
  return finish_actor(L);
}

static void run_actors(lua_State *L) {
  while (steps_left > 0) {
    int count = lua_gettop(L);
    luaL_checkstack(L, count + 4, NULL);
    push_actor(L);
    for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
    int status = lua_pcall(L, count, LUA_MULTRET, 0);
    printf("\n%ld: ended %d", seed, status);
    say_stack(L);
    while (lua_gettop(L) > MOST_VALUES / 2) lua_remove(L, 1);
  }
}

static void run_sequence(void) {
  randomness = seed * 0x9E3779B97F4A7C15u;
  memset(coroutines, 0, sizeof coroutines);
  for (int i = 0; i < COUNT(references); i++) references[i] = LUA_NOREF;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_register(L, "pause", pause_script);
#if LUA_VERSION_NUM >= 504 || LUA_VERSION_NUM == 502
  if (seed % 3 == 0) lua_gc(L, LUA_GCGEN, 0, 0);
#endif
  steps_left = STEPS_IN_SEQUENCE;
  run_fibers(L, seed % 2 ? 2 + below(MOST_FIBERS - 1) : 1, run_actors);
  lua_close(L);
  fflush(stdout);
}

int main(int argc, char **argv) {
  if (argc != 3) return fputs("usage: sequences FIRST COUNT\n", stderr), 2;
  for (seed = atol(argv[1]); seed < atol(argv[1]) + atol(argv[2]); seed++) run_sequence();
  putchar('\n');
  return 0;
}
