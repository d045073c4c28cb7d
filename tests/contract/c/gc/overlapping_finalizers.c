/* Two fibers are each inside a finalizer, on Lua threads of their own, and the first to start is the
   first to end. 5.4 cannot get there, since it refuses to collect while a finalizer runs.
   contract-abi: 5.3 5.2 5.1
   contract-no-stress: it counts on the collector being idle */
#include <ucontext.h>

#include "check.h"

static ucontext_t scheduler, fibers[2];
static lua_State *threads[2];

static int pause_fiber(lua_State *L) {
  swapcontext(&fibers[L == threads[1]], &scheduler);
  return 0;
}

static void finalize_on_own_thread(int index) {
  lua_State *L = threads[index];
  lua_newuserdata(L, 1);
  lua_newtable(L);
  lua_pushcfunction(L, pause_fiber);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
  lua_gc(L, LUA_GCCOLLECT, 0);
  note("done %d", index);
}

int main(void) {
  static char stacks[2][1 << 18];
  lua_State *L = open_state();
  for (int index = 0; index < 2; index++) {
    threads[index] = lua_newthread(L);
    getcontext(&fibers[index]);
    fibers[index].uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = sizeof stacks[index]};
    fibers[index].uc_link = &scheduler;
    makecontext(&fibers[index], (void (*)(void))finalize_on_own_thread, 1, index);
    swapcontext(&scheduler, &fibers[index]);
  }
  CHECK_NOTES("");
  for (int index = 0; index < 2; index++) swapcontext(&scheduler, &fibers[index]);
  CHECK_NOTES("done 0 done 1");

  /* The reference 5.3 is left stopped, and needs this. */
  lua_gc(L, LUA_GCRESTART, 0);
  CHECK_LUA(L, "for _ = 1, 200000 do local _ = {} end return collectgarbage('count') < 1000", "true");
  lua_close(L);
  return finish();
}
