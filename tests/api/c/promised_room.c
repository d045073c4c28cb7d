/* The room that lua_checkstack promises outlasts a collection, whatever frame is newest.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "ledger.h"

enum { ROOM = 5000 };

static Ledger ledger;

static void fill_promised_room(lua_State *L) {
  int top = lua_gettop(L);
  CHECK(lua_checkstack(L, ROOM));
  for (int i = 0; i < 3; i++) lua_gc(L, LUA_GCCOLLECT, 0);
  ledger.limit = 1;
  for (int i = 0; i < ROOM; i++) lua_pushnil(L);
  ledger.limit = 0;
  lua_settop(L, top);
  note("filled");
}

static void fill_in_hook(lua_State *L, lua_Debug *record) { fill_promised_room(L); }

static void yield_in_hook(lua_State *L, lua_Debug *record) { lua_yield(L, 0); }

int main(void) {
  int results;
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  lua_sethook(L, fill_in_hook, LUA_MASKLINE, 0);
  CHECK_LUA(L, "local a = 1", "");
  lua_sethook(L, NULL, 0, 0);

  lua_State *dead = new_coroutine(L, "local a a.x = 1");
  CHECK_INT(lua_resume(dead, L, 0, &results), LUA_ERRRUN);
  fill_promised_room(dead);

  lua_State *preempted = new_coroutine(L, "while true do end");
  lua_sethook(preempted, yield_in_hook, LUA_MASKCOUNT, 10);
  CHECK_INT(lua_resume(preempted, L, 0, &results), LUA_YIELD);
  fill_promised_room(preempted);

  CHECK_NOTES("filled filled filled");
  lua_close(L);
  return finish();
}
