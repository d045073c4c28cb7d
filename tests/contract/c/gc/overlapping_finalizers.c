/* Two fibers are each inside a finalizer, on Lua threads of their own, and the first to start is the
   first to end. 5.4 cannot get there, since it refuses to collect while a finalizer runs.
   contract-systems: glibc windows (musl has no fibers)
   contract-abi: 5.3 5.2 5.1
   contract-no-stress: it counts on the collector being idle */
#include "fiber.h"

static Context fibers[2];
static lua_State *threads[2];
static int started;

static int pause_fiber(lua_State *L) {
  leave_fiber(&fibers[L == threads[1]]);
  return 0;
}

static void finalize_on_own_thread(void) {
  int index = started++;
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
  lua_State *L = open_state();
  for (int index = 0; index < 2; index++) {
    threads[index] = lua_newthread(L);
    start_fiber(&fibers[index], finalize_on_own_thread);
    enter_fiber(&fibers[index]);
  }
  CHECK_NOTES("");
  for (int index = 0; index < 2; index++) enter_fiber(&fibers[index]);
  CHECK_NOTES("done 0 done 1");

  /* The reference 5.3 is left stopped, and needs this. */
  lua_gc(L, LUA_GCRESTART, 0);
  CHECK_LUA(L, "for _ = 1, 200000 do local _ = {} end return collectgarbage('count') < 1000", "true");
  lua_close(L);
  return finish();
}
