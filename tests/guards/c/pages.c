/* Pages under a host's own allocator, and how much memory they take.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: the heaps must be large */
#include <perigee.h>

#include "ledger.h"

enum { TABLES = 20000, MIB = 1 << 20 };

/* phase(size, bytes) fills that many bytes with strings, and keeps one in forty. */
static const char phases[] =
    "kept = {}"
    "function phase(size, bytes)"
    "  local strings, padding = {}, ('x'):rep(size - 7)"
    "  for i = 1, math.floor(bytes / size) do strings[i] = padding .. (1000000 + i) end"
    "  for i = 1, #strings, 40 do kept[#kept + 1] = strings[i] end "
    "end";

/* Whether making many tables takes far fewer calls of the allocator. */
static int uses_pages(lua_State *L, const Ledger *ledger) {
  long before = ledger->requests;
  for (int i = 0; i < TABLES; i++) lua_newtable(L), lua_pop(L, 1);
  return ledger->requests - before < TABLES / 10;
}

static void close_and_settle(lua_State *L, const Ledger *ledger) {
  lua_close(L);
  CHECK(ledger_settled(ledger));
}

static void run_phase(lua_State *L, int size, int bytes) {
  lua_getglobal(L, "phase");
  lua_pushinteger(L, size);
  lua_pushinteger(L, bytes);
  CHECK_INT(lua_pcall(L, 2, 0, 0), LUA_OK);
}

static void *forward(void *ledger, void *block, size_t old_size, size_t new_size) {
  return ledger_alloc(ledger, block, old_size, new_size);
}

static void pages_come_when_asked_for(const char *variable, int calls, int expected) {
  Ledger ledger = {0};
  if (variable) setenv("PERIGEE_PAGES", variable, 1);
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  if (calls) perigee_use_pages(L);
  unsetenv("PERIGEE_PAGES");
  CHECK_INT(uses_pages(L, &ledger), expected);
  CHECK(expected ? gc_bytes(L) < ledger.bytes : gc_bytes(L) == ledger.bytes);
  lua_setallocf(L, forward, &ledger);
  CHECK_INT(uses_pages(L, &ledger), expected);
  close_and_settle(L, &ledger);
}

static void refused_pages_are_memory_errors(void) {
  Ledger ledger = {.limit = 4 * MIB};
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  perigee_use_pages(L);
  for (int round = 0; round < 3; round++) {
    CHECK_LUA(L, "local list for i = 1, 1e9 do list = {list, ('x'):rep(i % 300)} end",
              "error: not enough memory");
    CHECK_LUA(L, "return #('x'):rep(1e6)", "1000000");
  }
  close_and_settle(L, &ledger);
}

static void holes_serve_other_sizes(int mode) {
  Ledger ledger = {0};
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  perigee_use_pages(L);
  perigee_set_memory_limit(L, 8 * MIB);
  enter_collector_mode(L, mode);
  CHECK_LUA(L, phases, "");
  for (int size = 48; size < 3000; size += size / 5) {
    run_phase(L, size, 3 * MIB);
    CHECK(ledger.bytes < 16 * MIB);
  }
  CHECK(ledger.refused == 0);
  close_and_settle(L, &ledger);
}

typedef struct {
  size_t bytes;
  long requests;
} Count;

static void *count_bytes(void *data, void *block, size_t old_size, size_t new_size) {
  Count *count = (Count *)data;
  count->bytes += new_size - (block ? old_size : 0);
  count->requests += new_size > 0;
  if (new_size) return realloc(block, new_size);
  free(block);
  return NULL;
}

/* A host that takes over from luaL_newstate starts its books from lua_gc's count. */
static void books_balance_after_a_takeover(int asks_for_pages) {
  lua_State *L = open_state();
  CHECK_LUA(L, phases, "");
  for (int size = 48; size < 600; size += 96) run_phase(L, size, 3 * MIB);
  Count count = {gc_bytes(L), 0};
  lua_setallocf(L, count_bytes, &count);
  if (asks_for_pages) perigee_use_pages(L);
  run_phase(L, 100, 100 * TABLES);
  CHECK_INT(count.requests < TABLES / 10, asks_for_pages);
  CHECK_LUA(L, "kept = nil collectgarbage()", "");
  if (!asks_for_pages) CHECK_INT(count.bytes, gc_bytes(L));
  lua_close(L);
  CHECK_INT(count.bytes, 0);
}

static void bulky_garbage_is_freed_over_many_steps(void) {
  Ledger ledger = {0};
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  CHECK_LUA(L, "large = {} for i = 1, 160 do large[i] = ('x'):rep(2e5) .. i end", "");
  CHECK_LUA(L, "collectgarbage() large = nil", "");
  size_t largest_drop = 0;
  for (size_t before; (before = ledger.bytes) > 8 * MIB;) {
    lua_newuserdatauv(L, 1000, 0), lua_pop(L, 1);
    if (ledger.bytes + largest_drop < before) largest_drop = before - ledger.bytes;
  }
  CHECK(largest_drop < 8 * MIB);
  CHECK_INT(gc_bytes(L), ledger.bytes);
  close_and_settle(L, &ledger);
}

static size_t bytes_per_record(const char *body) {
  char source[200];
  lua_State *L = open_state();
  snprintf(source, sizeof source, "kept = {} for i = 1, 2e5 do %s kept[i] = t end", body);
  CHECK_LUA(L, source, "");
  CHECK_LUA(L, "local t = kept[2e5] collectgarbage() return t.a + t.b + t.c + t.d + t.e", "15");
  size_t bytes = gc_bytes(L);
  lua_close(L);
  return bytes / 200000;
}

static void records_that_grow_abandon_few_nodes(void) {
  size_t grown = bytes_per_record("local t = {a = 1, b = 2, c = 3, d = 4} t.e = 5");
  size_t whole = bytes_per_record("local t = {a = 1, b = 2, c = 3, d = 4, e = 5}");
  CHECK(grown < whole + 24);
}

int main(void) {
  unsetenv("PERIGEE_PAGES");
  pages_come_when_asked_for(NULL, 0, 0);
  pages_come_when_asked_for(NULL, 1, 1);
  pages_come_when_asked_for("1", 0, 1);
  pages_come_when_asked_for("0", 1, 0);
  refused_pages_are_memory_errors();
  for (int mode = 0; mode < COLLECTOR_MODES; mode++) holes_serve_other_sizes(mode);
  books_balance_after_a_takeover(0);
  books_balance_after_a_takeover(1);
  bulky_garbage_is_freed_over_many_steps();
  records_that_grow_abandon_few_nodes();
  return finish();
}
