/* A C function leaves lua_call by a jump of its own, and then returns as if nothing had happened. The
   reference goes on with the wrong frame. Here the calls that were left are dropped.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <setjmp.h>

#include "check.h"

static jmp_buf landing;

static int leave(lua_State *L) { longjmp(landing, 1); }

static int attempt(lua_State *L) {
  if (!setjmp(landing)) lua_call(L, 0, 0);
  lua_pushliteral(L, "left");
  return 1;
}

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "leave", leave);
  lua_register(L, "attempt", attempt);
  CHECK_LUA(L, "return attempt(leave), true", "left, true");
  CHECK_LUA(L, "return attempt(function() table.sort({1, 2}, function() leave() end) end)", "left");
  CHECK_LUA(L,
            "local get attempt(function() local kept = 'kept' function get() return kept end leave() end) "
            "local a, b, c, d = 1, 2, 3, 4 collectgarbage() return get()",
            "kept");
  /* No count of nested calls creeps up, and a coroutine can still yield. */
  CHECK_LUA(L,
            "return coroutine.wrap(function()"
            "  for _ = 1, 1000 do attempt(function() string.gsub('x', '.', leave) end) end coroutine.yield('yielded') "
            "end)()",
            "yielded");
  lua_close(L);
  return finish();
}
