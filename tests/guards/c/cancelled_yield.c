/* An error that follows a hook's lua_yield cancels that yield. The reference leaves the coroutine
   marked as suspended even after it has ended, and crashes when it is resumed.
   contract-abi: 5.5 5.4 5.3 5.2 */
#include "check.h"

static void yield_then_fail(lua_State *L, lua_Debug *event) {
  if (event->event == LUA_HOOKCOUNT) {
    lua_yield(L, 0);
    return;
  }
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "from the hook");
}

static int set_hook(lua_State *L) {
  lua_sethook(L, yield_then_fail, LUA_MASKCOUNT | LUA_MASKLINE, 1);
  return 0;
}

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "set_hook", set_hook);
  CHECK_LUA(L,
            "local co = coroutine.create(function()\n"
            "  local ok = pcall(function()\n"
            "    set_hook()\n"
            "    local x = 1\n"
            "  end)\n"
            "  return ok\n"
            "end)\n"
            "local resumed, ok = coroutine.resume(co)\n"
            "return resumed, ok, coroutine.status(co), coroutine.resume(co)",
            "true, false, dead, false, cannot resume dead coroutine");
  lua_close(L);
  return finish();
}
