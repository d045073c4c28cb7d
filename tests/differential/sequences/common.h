/* Seeded choices, random values and the log. Nothing that is logged depends on an address, on the
   order of lua_next, or on which border a table with holes reports. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../contract/support/older_abis.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define ONE_OF(array) ((array)[below(COUNT(array))])
#define SAY(...) printf(" " __VA_ARGS__)
/* What a call that pushes a value returns, in the versions where it returns anything. */
#if LUA_VERSION_NUM >= 503
#define SAY_RESULT(call) SAY("%d", (int)(call))
#else
#define SAY_RESULT(call) (call)
#endif

static uint64_t randomness;
/* How many more hook events the step reports. How deep a failing message handler gets is not defined. */
static int events_left;

static int below(int count) {
  randomness = randomness * 6364136223846793005u + 1442695040888963407u;
  return (int)((randomness >> 33) % count);
}

static const long long integers[] = {0,  1,  2,  3,   4,         1,          2,          -1,
                                     -7, 63, 64, 255, INT32_MAX, 1LL << 53,
#if LUA_VERSION_NUM >= 503
                                     INT64_MAX, INT64_MIN
#endif
};
static const double floats[] = {0.0, -0.0, 1.0, 2.0, 0.5, -2.5, 1e15, 1e100, 0x1p53, 0x1p63, -0x1p63, HUGE_VAL};
static const char *const strings[] = {
    "",  "x",    "y",   "name", "10",  " 0x10 ", "2.5",  "1e1",    "3.0", "9223372036854775808",
    "-", "1 2",  "nan", "a.b",  "%d%", "x",      "\xff", "a string that is too long to be one of the short ones"};
static const char *const events[] = {"__index", "__newindex", "__call", "__add", "__mod",  "__unm",      "__band",
                                     "__eq",    "__lt",       "__le",   "__len", "__name", "__tostring", "__concat"};
static const char *const sources[] = {
    "return ...",
    "return",
    "local a, b = ...\nreturn a + b",
    "local f = ...\nif type(f) == 'function' then return f(select(2, ...)) end",
    "local _, f = ...\nlocal first, second = f(select(3, ...))\nreturn second, first",
    "local t, k = ...\nreturn t[k], t.x",
    "local t, k, v = ...\nt[k] = v",
    "return pcall(select(2, ...))",
    "error((...))",
    "error('raised', 2)",
    "local a = coroutine.yield(...)\nreturn a, coroutine.yield()",
    "local a, b = ...\nreturn function(c) a = c return a, b end",
    "return x, y",
    "return {1, 2, 3, x = ...}",
    "for k in coroutine.wrap(select(2, ...)) do return k end",
    "return pcall(function(...) pause() error((...)) end, ...)",
    /* Not a tail call: if one fails, 5.3 tells a hook that the message handler was tail called. */
    "local _, f = ...\nreturn xpcall(function() pause() return (f()) end, function(e) pause() return e end)",
    "local f = coroutine.wrap(function(...) pause() return pcall(coroutine.yield, ...) end)\nf(...) pause() return f(1)",
    "local n = 0\nreturn load(function() pause() n = n + 1 return ({'return ', '...', ' + 1'})[n] end)",
    "return (('abc'):gsub('.', function(c) pause() return c .. c end))"};

static void say_text(const char *text, size_t length) {
  /* Which instruction meets the limit is not defined, nor how many levels fit below it. */
  if (strstr(text, "stack overflow")) return (void)SAY("overflow");
  const char *skipped = strstr(text, "(skipping ");
  if (skipped && atol(skipped + strlen("(skipping ")) > 100000) return (void)SAY("overflow");
  printf(" \"");
  for (size_t i = 0; i < length; i++) {
    /* Whether 5.2 names a global function with this prefix depends on the seed of its hashes. */
    if (LUA_VERSION_NUM == 502 && strncmp(&text[i], "_G.", 3) == 0) i += 2;
    else printf(text[i] >= ' ' && text[i] <= '~' ? "%c" : "\\%d", text[i]);
  }
  putchar('"');
}

static void say_string(const char *text) { text ? say_text(text, strlen(text)) : (void)SAY("NULL"); }

static void say_float(double number) { SAY("%.17g", isnan(number) ? NAN : number); }

static void say_value(lua_State *L, int index) {
  size_t length;
  if (lua_type(L, index) == LUA_TSTRING) {
    const char *text = lua_tolstring(L, index, &length);
    say_text(text, length);
  } else if (lua_type(L, index) == LUA_TBOOLEAN) {
    SAY("%s", lua_toboolean(L, index) ? "true" : "false");
  } else if (lua_type(L, index) != LUA_TNUMBER) {
    SAY("%s", luaL_typename(L, index));
  } else if (LUA_VERSION_NUM >= 503 && lua_isinteger(L, index)) {
    SAY("%lldi", (long long)lua_tointeger(L, index));
  } else {
    say_float(lua_tonumber(L, index));
  }
}

static void say_stack(lua_State *L) {
  SAY("[");
  for (int index = 1; index <= lua_gettop(L); index++) say_value(L, index);
  SAY("]");
}

/* A C function that takes random steps. */
static int actor(lua_State *L);

static void push_actor(lua_State *L) {
  lua_pushinteger(L, below(3));
  lua_pushstring(L, ONE_OF(strings));
  lua_pushcclosure(L, actor, 2);
}

static void push_function(lua_State *L) {
  if (below(2)) return push_actor(L);
  const char *source = ONE_OF(sources);
  luaL_loadbuffer(L, source, strlen(source), below(2) ? "=chunk" : source);
}

static void push_metatable(lua_State *L) {
  lua_newtable(L);
  for (int count = 2 + below(8); count > 0; count--) {
    const char *event = ONE_OF(events);
    if (strcmp(event, "__name") == 0) lua_pushliteral(L, "Named");
    else if (below(8)) push_function(L);
    else lua_newtable(L);
    lua_setfield(L, -2, event);
  }
}

static void push_value(lua_State *L) {
  switch (below(14)) {
    case 0: lua_pushnil(L); break;
    case 1: lua_pushboolean(L, below(3)); break;
    case 2: case 3: case 4: lua_pushinteger(L, ONE_OF(integers)); break;
    case 5: lua_pushnumber(L, ONE_OF(floats)); break;
    case 6:
#if LUA_VERSION_NUM >= 505
    {
      const char *text = ONE_OF(strings);
      lua_pushexternalstring(L, text, strlen(text), NULL, NULL);
      break;
    }
#endif
    case 7: lua_pushstring(L, ONE_OF(strings)); break;
    case 8: lua_pushlightuserdata(L, (void *)(intptr_t)below(2)); break;
    case 9: lua_createtable(L, below(2) * 4, 0); break;
    case 10: push_function(L); break;
    case 11: lua_pushlstring(L, "a\0b", below(4)); break;
    default:
      if (below(2)) {
        lua_newtable(L);
      } else {
        int size = below(40);
        lua_newuserdatauv(L, size, below(3));
      }
      push_metatable(L);
      lua_setmetatable(L, -2);
  }
}

/* A valid index, counted from either end. A step always starts with a value on the stack. */
static int any_index(lua_State *L) {
  int index = 1 + below(lua_gettop(L));
  return below(2) ? index : -index;
}

/* An index that may be read: also one above the top, or of an upvalue that may not exist. */
static int readable_index(lua_State *L) {
  if (below(8)) return any_index(L);
  return below(2) ? lua_gettop(L) + 1 : lua_upvalueindex(1 + below(3));
}

static int absolute(lua_State *L, int index) { return index < 0 ? lua_gettop(L) + index + 1 : index; }

/* The positive index of a value of this type, which is pushed if the stack has none. */
static int index_of(lua_State *L, int type) {
  int top = lua_gettop(L), start = below(top);
  for (int offset = 0; offset < top; offset++)
    if (lua_type(L, (start + offset) % top + 1) == type) return (start + offset) % top + 1;
  for (push_value(L); lua_type(L, -1) != type; push_value(L)) lua_pop(L, 1);
  return top + 1;
}

/* Mostly a value that can be indexed. */
static int container(lua_State *L) {
  return below(8) ? index_of(L, below(4) ? LUA_TTABLE : LUA_TUSERDATA) : absolute(L, any_index(L));
}

static void push_operand(lua_State *L) { below(2) ? lua_pushvalue(L, any_index(L)) : push_value(L); }

static int push_operands(lua_State *L, int most) {
  int count = below(most + 1);
  for (int i = 0; i < count; i++) push_operand(L);
  return count;
}
