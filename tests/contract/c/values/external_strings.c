/* lua_pushexternalstring makes no copy. The string is like any other, and its text is released once.
   A short text that the state has already may be exchanged for that one.
   contract-abi: 5.5 */
#include <limits.h>

#include "ledger.h"

/* The texts have books of their own, which show a release that is missing, repeated or of the wrong size. */
static Ledger heap, texts;

static const char *push_external(lua_State *L, const char *text, size_t length) {
  char *copy = ledger_alloc(&texts, NULL, 0, length + 1);
  memcpy(copy, text, length);
  copy[length] = 0;
  const char *pushed = lua_pushexternalstring(L, copy, length, ledger_alloc, &texts);
  CHECK(pushed == lua_tostring(L, -1) && (pushed == copy || length <= 40));
  return copy;
}

static int external(lua_State *L) {
  push_external(L, lua_tostring(L, 1), lua_rawlen(L, 1));
  return 1;
}

static void same_address_and_no_copy(lua_State *L) {
  static const size_t lengths[] = {1, 8, 40, 41, 1000, 1 << 20};
  static char text[1 << 20];
  memset(text, '~', sizeof text);
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
    size_t before = heap.bytes, length;
    const char *address = push_external(L, text, lengths[i]);
    CHECK(heap.bytes < before + 200);
    lua_setglobal(L, "kept");
    lua_gc(L, LUA_GCCOLLECT);
    CHECK_INT(lua_getglobal(L, "kept"), LUA_TSTRING);
    CHECK(lua_tolstring(L, 1, &length) == address && length == lengths[i] && lua_rawlen(L, 1) == length);
    lua_pushlstring(L, text, length);
    CHECK(lua_rawequal(L, 1, 2) && lua_compare(L, 1, 2, LUA_OPLE) && !lua_compare(L, 1, 2, LUA_OPLT));
    CHECK_INT(texts.blocks, 1);
    lua_settop(L, 0);
    CHECK_LUA(L, "kept = nil", "");
    lua_gc(L, LUA_GCCOLLECT);
    CHECK(ledger_settled(&texts));
  }

  /* With no function to release it, the text may be a constant. */
  static const char constant[] = "constant";
  CHECK(lua_pushexternalstring(L, constant, 8, NULL, NULL) == constant && lua_tostring(L, 1) == constant);
  lua_settop(L, 0);
}

static void like_other_strings(lua_State *L) {
  CHECK_LUA(L,
            "for _, s in ipairs {'', 'x', 'a\\0b', ('s'):rep(40), ('l'):rep(41)} do\n"
            "  local a, b = external(s), external(s)\n"
            "  assert(a == s and s == a and a == b and rawequal(a, s) and a ~= s .. 'x' and #a == #s)\n"
            "  assert(a <= s and not (a < s) and a .. b == s .. s and a .. '' == s and a:upper() == s:upper())\n"
            "  for _, key in ipairs {s, a} do\n"
            "    local t = {[key] = 1}\n"
            "    assert(t[s] == 1 and t[a] == 1 and rawget(t, b) == 1 and next(t) == s and next(t, b) == nil)\n"
            "    t[b] = 2 assert(t[s] == 2) rawset(t, a, 3) assert(t[s] == 3 and next(t, s) == nil)\n"
            "    t[b] = nil assert(next(t) == nil)\n"
            "  end\n"
            "end",
            "");
  /* Constants in code, and the names that the runtime looks for, match too. */
  CHECK_LUA(L, "local t = {[external 'x'] = 1} return t.x, external 'x' == 'x', external 'x' ~= 'y'", "1, true, true");
  CHECK_LUA(L, "return setmetatable({}, {[external '__index'] = {y = 2}})[external 'y']", "2");
  CHECK_LUA(L, "return external '0x10' + 1, tonumber(external '5'), select(external '#', 1), ('').len(external 'ab')",
            "17, 5, 1, 2");
  CHECK_LUA(L, "return load(external 'return 7')(), (('ab'):gsub(external '.', {[external 'a'] = external 'c'}))", "7, cb");
  CHECK_LUA(L,
            "local t, names, n = {x = 1, y = 2}, {external 'x', 'x', external 'y', 'y'}, 0\n"
            "for i = 1, 2000 do local name = names[i % 4 + 1] n = n + t[name] + (name == 'x' and 10 or 0) t[name] = t[name] end\n"
            "return n",
            "13000");
  /* A string is a value, so a weak table keeps it. */
  CHECK_LUA(L,
            "local weak = setmetatable({}, {__mode = 'kv'}) weak[external(('k'):rep(50))] = external 'v' "
            "collectgarbage() return weak[('k'):rep(50)]",
            "v");
}

static int external_from_address(lua_State *L) {
  const char *text = lua_touserdata(L, 1);
  push_external(L, text, strlen(text));
  return 1;
}

static void released_when_allocation_fails(lua_State *L, const char *text) {
  lua_gc(L, LUA_GCCOLLECT);
  CHECK(ledger_settled(&texts));
  /* The first call finds what a call needs. */
  for (int is_refused = 0; is_refused < 2; is_refused++) {
    lua_pushcfunction(L, external_from_address);
    lua_pushlightuserdata(L, (void *)&text[is_refused]);
    heap.fail_from = heap.requests + 1, heap.fail_to = is_refused ? LONG_MAX : 0;
    long before = texts.requests;
    CHECK_INT(lua_pcall(L, 1, 1, 0), is_refused ? LUA_ERRMEM : LUA_OK);
    heap.fail_to = 0;
    CHECK_INT(texts.requests, before + 1);
    CHECK_INT(texts.blocks, 1);
  }
  lua_settop(L, 0);
}

int main(void) {
  for (int mode = 0; mode < COLLECTOR_MODES; mode++) {
    lua_State *L = prepare(lua_newstate(ledger_alloc, &heap));
    enter_collector_mode(L, mode);
    lua_register(L, "external", external);
    same_address_and_no_copy(L);
    like_other_strings(L);
    released_when_allocation_fails(L, "short");
    released_when_allocation_fails(L, "a text that is too long to be one of the short strings");

    /* What is left goes at lua_close, after the finalizers that may read it. */
    CHECK_LUA(L, "local s = external 'last' kept = finalizable(function() note(s, external 'new') end)", "");
    lua_close(L);
    CHECK_NOTES("last, new");
    CHECK(ledger_settled(&texts) && ledger_settled(&heap));
  }
  return finish();
}
