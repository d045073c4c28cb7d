/* What only 5.2 has: lua_getctx, lua_Unsigned, luaL_pushmodule, and its collector options.
   contract-abi: 5.2
   contract-cflags: -DLUA_COMPAT_ALL */
#include "check.h"

/* Each of these is its own continuation, as the manual suggests, and tells by lua_getctx. */
static int is_resumed(lua_State *L) {
  int context = -1, status = lua_getctx(L, &context);
  CHECK_INT(lua_getctx(L, NULL), status);
  note("(%d %d: %s)", status, context, describe(L, 1));
  return status != LUA_OK;
}

static int yields(lua_State *L) { return is_resumed(L) ? lua_gettop(L) : lua_yieldk(L, 1, 11, yields); }

static int calls(lua_State *L) {
  if (is_resumed(L)) return 1;
  lua_callk(L, 0, 1, 12, calls);
  is_resumed(L);
  return 1;
}

static int protects(lua_State *L) {
  if (is_resumed(L)) return 1;
  note("returned %d", lua_pcallk(L, 0, 1, 0, 13, protects));
  return 1;
}

static int counts_down(lua_State *L) {
  int left = 3;
  lua_getctx(L, &left);
  lua_pushinteger(L, left);
  return left ? lua_yieldk(L, 1, left - 1, counts_down) : 1;
}

/* A call that a continuation makes has no context, and leaves that of its caller alone. */
static int nests(lua_State *L) {
  if (!is_resumed(L)) return lua_yieldk(L, 0, 14, nests);
  lua_pushcfunction(L, is_resumed);
  lua_call(L, 0, 0);
  is_resumed(L);
  return 0;
}

static int exhausts_memory(lua_State *L) { return lua_newuserdata(L, (size_t)1 << 60) != NULL; }

#define REGISTER(name) lua_register(L, #name, name)

static void contexts(lua_State *L) {
  REGISTER(yields), REGISTER(calls), REGISTER(protects), REGISTER(counts_down), REGISTER(nests);
  REGISTER(exhausts_memory);
  CHECK_INT(lua_getctx(L, NULL), LUA_OK);
  CHECK_LUA(L, "local f = coroutine.wrap(yields) return f('kept', 'out'), f('in')", "out, kept, in");
  CHECK_NOTES("(0 -1: kept, out) (1 11: kept, in)");
  CHECK_LUA(L, "return coroutine.wrap(calls)(function() return 'direct' end)", "direct");
  CHECK_NOTES("(0 -1: function) (0 -1: direct)");
  CHECK_LUA(L, "local f = coroutine.wrap(calls) f(coroutine.yield) return f('a', 'b')", "a");
  CHECK_NOTES("(0 -1: function) (1 12: a)");
  CHECK_LUA(L, "local f = coroutine.wrap(protects) f(coroutine.yield) return f('a')", "a");
  CHECK_NOTES("(0 -1: function) (1 13: a)");
  CHECK_LUA(L, "local f = coroutine.wrap(protects) f(function() error(coroutine.yield(), 0) end) return f('e')", "e");
  CHECK_NOTES("(0 -1: function) (2 13: e)");
  CHECK_LUA(L, "return coroutine.wrap(protects)(exhausts_memory)", "not enough memory");
  CHECK_NOTES("(0 -1: function) (4 13: not enough memory)");
  CHECK_LUA(L, "return protects(exhausts_memory)", "not enough memory");
  CHECK_NOTES("(0 -1: function) returned 4");
  CHECK_LUA(L, "local f = coroutine.wrap(counts_down) return f(), f(), f(), f()", "3, 2, 1, 0");
  CHECK_LUA(L, "local f = coroutine.wrap(nests) f() f()", "");
  CHECK_NOTES("(0 -1: ) (1 14: ) (0 -1: ) (1 14: )");

  /* A later call at the same depth starts afresh. */
  CHECK_LUA(L, "local f = coroutine.wrap(function() yields(1) yields(2) end) f() f()", "");
  CHECK_NOTES("(0 -1: 1) (1 11: ) (0 -1: 2)");
}

static int add_unsigned(lua_State *L) {
  lua_pushunsigned(L, luaL_checkunsigned(L, 1) + luaL_optunsigned(L, 2, 0xFFFFFFFFu));
  return 1;
}

static void unsigned_numbers(lua_State *L) {
  int converted;
  REGISTER(add_unsigned);
  CHECK_INT(sizeof(lua_Unsigned), 4);
  CHECK_LUA(L, "return add_unsigned(0), add_unsigned(2, nil), add_unsigned('0x10', '1')", "4294967295, 1, 17");
  /* A number is rounded to the nearest, with ties to even, and taken modulo 2^32. */
  CHECK_LUA(L, "local r = {} for i, n in ipairs {-1, 2^32, 2^40 + 5, -2^33 - 2, 0.5, 1.5, 2.7, -1.5} do"
               "  r[i] = add_unsigned(n, 0) end return table.unpack(r)",
            "4294967295, 0, 5, 4294967294, 0, 2, 3, 4294967294");
  CHECK_LUA(L, "add_unsigned(1, 'x')", "error: src:1: bad argument #2 to 'add_unsigned' (number expected, got string)");
  lua_pushunsigned(L, 0x80000000u);
  CHECK(lua_tonumber(L, 1) == 0x1p31 && lua_tounsignedx(L, 1, &converted) == 0x80000000u && converted);
  CHECK(lua_tounsignedx(L, 2, &converted) == 0 && !converted && lua_tounsigned(L, 2) == 0);
  lua_settop(L, 0);
}

static int upvalue(lua_State *L) { return lua_pushvalue(L, lua_upvalueindex(1)), 1; }

static int conflict(lua_State *L) { return luaL_pushmodule(L, "math.pi", 0), 1; }

static void modules(lua_State *L) {
  static const luaL_Reg functions[] = {{"get", upvalue}, {NULL, NULL}};
  luaL_pushmodule(L, "outer.sample", 1);
  lua_pushliteral(L, "up");
  luaL_openlib(L, "outer.sample", functions, 1);
  CHECK(lua_gettop(L) == 2 && lua_rawequal(L, 1, 2));
  CHECK_LUA(L, "return require('outer.sample') == outer.sample, outer.sample.get()", "true, up");
  lua_pushliteral(L, "dropped");
  luaL_openlib(L, NULL, NULL, 1);
  luaL_register(L, NULL, functions);
  CHECK_STACK(L, "table, table");
  CHECK_LUA(L, "return outer.sample.get()", "nil");

  /* What is already loaded wins, and then no global is made. */
  CHECK_LUA(L, "package.loaded.hidden = {}", "");
  luaL_register(L, "hidden", functions);
  CHECK_LUA(L, "return hidden, type(package.loaded.hidden.get)", "nil, function");
  REGISTER(conflict);
  CHECK_LUA(L, "conflict()", "error: src:1: name conflict for module 'math.pi'");
  lua_settop(L, 0);

  CHECK_INT(lua_cpcall(L, is_resumed, &failures), LUA_OK);
  CHECK_NOTES("(0 -1: userdata)");
}

static void collector(lua_State *L) {
  CHECK_INT(lua_gc(L, LUA_GCSETMAJORINC, 150), 200);
  CHECK_INT(lua_gc(L, LUA_GCSETMAJORINC, 200), 150);
  for (int mode = LUA_GCGEN; mode <= LUA_GCINC; mode++) {
    CHECK_INT(lua_gc(L, mode, 0), 0);
    CHECK_INT(lua_gc(L, mode, 0), 0);
    CHECK_INT(lua_gc(L, LUA_GCISRUNNING, 0), 1);
    CHECK_LUA(L,
              "local old = {} collectgarbage() for i = 1, 2000 do old[i % 10] = {i, ('x'):rep(1000) .. i} end "
              "return old[0][1], collectgarbage('count') < 1000",
              "2000, true");
  }
  CHECK_INT(lua_gc(L, 12, 0), -1);
}

int main(void) {
  lua_State *L = open_state();
  contexts(L);
  unsigned_numbers(L);
  modules(L);
  collector(L);
  lua_close(L);
  return finish();
}
