/* OS threads take turns on one state, each with a Lua thread of its own, and give up their lock
   inside C functions, as lgi does. Their protected calls overlap, and each error must reach its own.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <pthread.h>
#include <semaphore.h>

#include "check.h"

enum { WORKERS = 3, ROUNDS = 20 };
static sem_t turn[WORKERS];
static lua_State *threads[WORKERS];
static __thread intptr_t me;

static int block(lua_State *L) {
  sem_post(&turn[(me + 1) % WORKERS]);
  sem_wait(&turn[me]);
  return 0;
}

static int block_then_fail(lua_State *L) { return block(L), luaL_error(L, "job %d", (int)me); }

static void *work(void *number) {
  char own[20];
  me = (intptr_t)number;
  lua_State *L = threads[me];
  snprintf(own, sizeof own, "job %d", (int)me);
  sem_wait(&turn[me]);
  for (int round = 0; round < ROUNDS; round++) {
    lua_pushcfunction(L, block_then_fail);
    CHECK_INT(lua_pcall(L, 0, 0, 0), LUA_ERRRUN);
    CHECK_STACK(L, own);
    lua_settop(L, 0);
    CHECK_LUA(L, "return (select(2, pcall(block_then_fail)))", own);
    CHECK_LUA(L,
              "local co = coroutine.create(function() return block_then_fail() end)"
              "block() collectgarbage() return (select(2, coroutine.resume(co)):match('job.*'))",
              own);
  }
  sem_post(&turn[(me + 1) % WORKERS]);
  return NULL;
}

int main(void) {
  lua_State *L = open_state();
  pthread_t workers[WORKERS];
  lua_register(L, "block", block);
  lua_register(L, "block_then_fail", block_then_fail);
  for (int i = 0; i < WORKERS; i++) threads[i] = lua_newthread(L), sem_init(&turn[i], 0, i == 0);
  for (intptr_t i = 0; i < WORKERS; i++) pthread_create(&workers[i], NULL, work, (void *)i);
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
  CHECK_LUA(L, "return pcall(error, 'still usable')", "false, still usable");
  lua_close(L);
  return finish();
}
