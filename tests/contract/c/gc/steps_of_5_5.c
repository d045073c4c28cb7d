/* Hosts with a frame to draw pace the collector. In 5.5 LUA_GCSTEP counts bytes, and the major collections
   of the generational mode come in steps too.
   contract-abi: 5.5
   contract-no-stress: it counts the collector's steps */
#include "ledger.h"

static Ledger ledger;

static lua_State *with_large_heap(void) {
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  CHECK_LUA(L, "old = {} for i = 1, 1e5 do old[i] = {{}} end collectgarbage()", "");
  return L;
}

static long steps_to_a_cycle(lua_State *L, size_t bytes) {
  long steps = 1;
  lua_gc(L, LUA_GCCOLLECT);
  while (!lua_gc(L, LUA_GCSTEP, bytes) && steps < 1000000) steps++;
  return steps;
}

static void explicit_steps(void) {
  lua_State *L = with_large_heap();
  lua_gc(L, LUA_GCSTOP);
  long usual = steps_to_a_cycle(L, 0);
  CHECK(usual > 20 && usual < 10000);
  /* Bytes first use up the pause, which is longer than the heap is large. */
  long paying = steps_to_a_cycle(L, 1000);
  CHECK(paying > (long)ledger.bytes / 1000 && paying < 1000000);
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPSIZE, 100000);
  CHECK(steps_to_a_cycle(L, 0) < usual / 3);
  /* A multiplier of zero makes each step a whole cycle. */
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, 0);
  CHECK_INT(steps_to_a_cycle(L, 0), 1);
  CHECK_INT(lua_gc(L, LUA_GCISRUNNING), 0);
  lua_close(L);
}

static long steps_to_free_a_new_table(lua_State *L) {
  long steps = 0;
  lua_getglobal(L, "watch");
  lua_newtable(L);
  lua_rawseti(L, 1, 2);
  for (; lua_rawgeti(L, 1, 2) != LUA_TNIL && steps < 100000; steps++) lua_pop(L, 1), lua_gc(L, LUA_GCSTEP, (size_t)0);
  lua_settop(L, 0);
  return steps;
}

static void major_collections(void) {
  lua_State *L = with_large_heap();
  lua_gc(L, LUA_GCGEN);
  lua_gc(L, LUA_GCSTOP);
  CHECK_LUA(L, "watch = setmetatable({old[1]}, {__mode = 'v'}) collectgarbage() old[1] = nil", "");

  /* A minor collection is one step, and leaves old garbage. */
  for (int round = 0; round < 5; round++) CHECK_INT(steps_to_free_a_new_table(L), 1);
  CHECK_LUA(L, "return type(watch[1])", "table");

  /* When much has grown old, a major collection begins, which takes many steps. */
  CHECK_LUA(L, "more = {} for i = 1, 2e5 do more[i] = {{}} end", "");
  long longest = 0;
  for (int round = 0; round < 5; round++) {
    long steps = steps_to_free_a_new_table(L);
    if (steps > longest) longest = steps;
  }
  CHECK(longest > 20 && longest < 100000);
  CHECK_LUA(L, "return watch[1]", "nil");

  /* Once one has freed enough, minor collections return. */
  CHECK_LUA(L, "old, more = nil", "");
  for (int round = 0; round < 5; round++) {
    CHECK_LUA(L, "for i = 1, 1e4 do local garbage = {} end", "");
    longest = steps_to_free_a_new_table(L);
  }
  CHECK_INT(longest, 1);
  CHECK_INT(lua_gc(L, LUA_GCINC), LUA_GCGEN);
  lua_close(L);
}

int main(void) {
  explicit_steps();
  major_collections();
  CHECK(ledger_settled(&ledger));
  return finish();
}
