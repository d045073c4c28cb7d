/* What the runtime reads out of a table or metatable survives the collection that a refused
   allocation causes, and a finalizer that drops it. The allocator scribbles over what is freed.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: the scripts fill the heap */
#include <perigee.h>

#include "ledger.h"

static const char *const prelude =
    /* Gives a value whose metatable alone holds, weakly, what `make` returns. */
    "function holding_weakly(event, make)\n"
    "  local metatable = setmetatable({}, {__mode = 'v'})\n"
    "  ;(function() local a, b, c, d, e, f, g, h metatable[event] = make() end)()\n"
    "  return setmetatable({}, metatable)\n"
    "end\n"
    /* Makes a collection due, with no safe point, whose finalizer calls `drop` and frees the rest. */
    "function at_next_safe_point(drop)\n"
    "  finalizable(function() drop() collectgarbage() pcall(string.rep, 'x', 2 ^ 24) end)\n"
    "  local debt = {} for i = 1, 1e5 do debt[i] = i end\n"
    "end\n"
    "function quotes_whole_name(provoke)\n"
    "  local metatable = {}\n"
    "  for _ = 1, 20 do\n"
    "    local object = setmetatable({}, metatable)\n"
    "    metatable.__name = ('N'):rep(3e5)\n"
    "    at_next_safe_point(function() metatable.__name = nil end)\n"
    "    if tostring((select(2, pcall(provoke, object)))):find('\\221') then return false end\n"
    "  end\n"
    "  return true\n"
    "end";

static const char *const scripts[] = {
    "local proxy = holding_weakly('__newindex', function() return {} end) "
    "return not pcall(function() for i = 1, 1e6 do proxy[i] = i end end)",
    "local proxy = holding_weakly('__newindex', function() return {} end) "
    "return not pcall(function() for i = 1, 1e6 do proxy[i + 0.5] = i end end)",
    "return quotes_whole_name(string.rep)",
    "return quotes_whole_name(tostring)",
    "return quotes_whole_name(function(object) return object + 1 end)",
    "return quotes_whole_name(function(object) return object < 1 end)",
    "return quotes_whole_name(function(object) for _ = object, 1 do end end)",
};

int main(void) {
  for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
    Ledger ledger = {0};
    lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
    fprintf(stderr, "%s\n", scripts[i]);
    CHECK_LUA(L, prelude, "");
    perigee_set_memory_limit(L, 8 << 20);
    CHECK_LUA(L, scripts[i], "true");
    lua_close(L);
    CHECK(ledger_settled(&ledger));
  }
  return finish();
}
