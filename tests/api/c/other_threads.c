/* Calls and activation records on a thread that is not the running one. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static lua_State *suspended(lua_State *L) {
  int results;
  lua_State *co = new_coroutine(L, "local function inner(secret)\n coroutine.yield()\n end inner(42)");
  CHECK_INT(lua_resume(co, L, 0, &results), LUA_YIELD);
  return co;
}

#if LUA_VERSION_NUM >= 502
/* A record describes the thread that gave it, whichever one is asked. */
static void record_of_another_thread(lua_State *L) {
  lua_Debug record;
  CHECK(lua_getstack(suspended(L), 1, &record));
  CHECK(lua_getinfo(L, "fSln", &record));
  CHECK_STACK(L, "thread, function");
  CHECK_STR(record.what, "Lua");
  CHECK_STR(record.name, "inner");
  CHECK_INT(record.currentline, 2);
  CHECK_STR(lua_getlocal(L, &record, 1), "secret");
  CHECK_STACK(L, "thread, function, 42");
}
#else
static int sees_itself(lua_State *L) {
  lua_Debug record;
  CHECK(lua_getstack(L, 0, &record) && lua_getinfo(L, "fS", &record));
  CHECK_STR(record.what, "C");
  lua_pushboolean(L, lua_tocfunction(L, -1) == sees_itself);
  return 1;
}

/* Modules keep the state that registered a callback, and call on it though it has yielded since. */
static void call_on_suspended_thread(lua_State *L) {
  lua_State *co = suspended(L);
  lua_pushcfunction(co, sees_itself);
  CHECK_INT(lua_pcall(co, 0, 1, 0), 0);
  CHECK_STACK(co, "true");
  lua_pop(co, 1);
  int results;
  CHECK_INT(lua_resume(co, L, 0, &results), LUA_OK);
}
#endif

static lua_State *helper;

static void run_helper(lua_State *L, lua_Debug *record) {
  CHECK_LUA(helper, "local n = 0 for i = 1, 3 do n = n + 1 end return n > 2", "true");
  note("%d", record->currentline);
}

/* A hook that runs a thread with no hook goes on being called. */
static void hook_runs_another_thread(lua_State *L) {
  helper = lua_newthread(L);
  lua_sethook(L, run_helper, LUA_MASKLINE, 0);
  CHECK_LUA(L, "local a = 1\nlocal b = 2\nlocal c = 3", "");
  lua_sethook(L, NULL, 0, 0);
  CHECK_NOTES("1 2 3");
}

int main(void) {
  lua_State *L = open_state();
#if LUA_VERSION_NUM >= 502
  record_of_another_thread(L);
#else
  call_on_suspended_thread(L);
#endif
  hook_runs_another_thread(L);
  lua_close(L);
  return finish();
}
