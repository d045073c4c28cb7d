/* perigee_set_memory_limit: garbage is collected first, and live data past it is LUA_ERRMEM.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: the scripts fill the heap */
#include <perigee.h>

#include "ledger.h"

enum { LIMIT = 1 << 20 };

static const char *const hoarders[] = {
    "local t = {} for i = 1, 1e9 do t[i] = i end",
    "local list for i = 1, 1e9 do list = {list} end",
    "local s = 'x' while true do s = s .. s end",
    "return ('x'):rep(2e6)",
    "return ('x'):rep(1e4):gsub('.', ('y'):rep(1e3))",
    "local t = {} for i = 1, 1e9 do t[i] = coroutine.create(function() end) end",
};

static void check_limit(lua_State *L) {
  perigee_set_memory_limit(L, LIMIT);
  CHECK_LUA(L, "for i = 1, 200 do local garbage = ('x'):rep(1e5) .. i end", "");
  for (size_t i = 0; i < sizeof hoarders / sizeof *hoarders; i++) {
    load_source(L, hoarders[i]);
    CHECK_INT(lua_pcall(L, 0, 0, 0), LUA_ERRMEM);
    CHECK_STACK(L, "not enough memory");
    CHECK(gc_bytes(L) <= LIMIT);
    lua_settop(L, 0);
  }
  perigee_set_memory_limit(L, 0);
  CHECK_LUA(L, "return #('x'):rep(2e6)", "2000000");
  lua_close(L);
}

int main(void) {
  Ledger ledger = {0};
  check_limit(open_state());
  check_limit(prepare(lua_newstate(ledger_alloc, &ledger)));
  CHECK(ledger_settled(&ledger));
  return finish();
}
