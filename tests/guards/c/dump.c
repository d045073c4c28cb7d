/* lua_dump holds no memory, so its writer may raise. Before 5.5 it takes none, and works at a host's limit.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

#if LUA_VERSION_NUM <= 502
#define DUMP(L, writer) (lua_dump)(L, writer, NULL)
#else
#define DUMP(L, writer) lua_dump(L, writer, NULL, 0)
#endif

static long requests, blocks;

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  (void)data, (void)old_size;
  requests += size > 0;
  blocks += (size > 0) - (block != NULL);
  if (size > 0) return realloc(block, size);
  free(block);
  return NULL;
}

static char chunk[1 << 16];
static size_t length;
static int pieces, raise_at;

static int collect(lua_State *L, const void *piece, size_t size, void *data) {
  (void)data;
  if (++pieces == raise_at) luaL_error(L, "the writer gave up");
  if (size > sizeof chunk - length) return 1;
  if (size) memcpy(chunk + length, piece, size);
  length += size;
  return 0;
}

static int dump_argument(lua_State *L) {
  length = pieces = 0;
  lua_pushinteger(L, DUMP(L, collect));
  return 1;
}

static int protected_dump(lua_State *L) {
  lua_settop(L, 1);
  lua_pushcfunction(L, dump_argument);
  lua_pushvalue(L, 1);
  return lua_pcall(L, 1, 1, 0);
}

int main(void) {
  lua_State *L = lua_newstate(allocate, NULL);
  luaL_openlibs(L);
  CHECK_INT(luaL_dostring(L, "return (loadstring or load)(('local function f(...) return f, [[' .."
                             "('long '):rep(99) .. ']], 0.5 end '):rep(9) .. 'return 42', '=dumped')"),
            0);

  long before = requests;
  CHECK_INT(DUMP(L, collect), 0);
  CHECK(requests == before || LUA_VERSION_NUM >= 505);

  for (raise_at = pieces; raise_at > 0; raise_at--) CHECK_INT(protected_dump(L), LUA_ERRRUN);
  CHECK_INT(protected_dump(L), 0);
  lua_settop(L, 0);
  CHECK_INT(luaL_loadbuffer(L, chunk, length, "=chunk") || lua_pcall(L, 0, 1, 0), 0);
  CHECK_INT(lua_tointeger(L, -1), 42);
  lua_close(L);
  CHECK_INT(blocks, 0);
  return finish();
}
