/* Whatever is put in a suspended or idle thread survives, at any point of a cycle and in any way that
   the API has. The collector runs on another thread, and the allocator scribbles over what is freed.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "ledger.h"

static lua_State *L;
static char expected[80];

/* A table whose field `text` is a new object, which nothing else refers to once the field is cleared. */
static void push_holder(lua_State *thread) {
  lua_newtable(thread);
  lua_pushstring(thread, expected);
  lua_setfield(thread, -2, "text");
}

static void clear_holder(lua_State *co) {
  lua_getglobal(L, "holder");
  lua_pushnil(L);
  lua_setfield(L, -2, "text");
  lua_pop(L, 1);
}

/* Each way has a part that precedes the marking, and one that leaves the text on top after it. */
static void prepare_nothing(lua_State *co) {}
static void prepare_slot(lua_State *co) { lua_pushnil(co); }
static void prepare_number(lua_State *co) { lua_pushinteger(co, atoi(expected)); }

static void prepare_key(lua_State *co) {
  lua_newtable(co);
  lua_pushvalue(co, -1);
  lua_setglobal(co, "holder");
  lua_pushliteral(co, "text");
}

static void prepare_halves(lua_State *co) {
  lua_pushlstring(co, expected, 3);
  lua_pushstring(co, expected + 3);
}

static void fill_holder(void) {
  lua_getglobal(L, "holder");
  lua_pushstring(L, expected);
  lua_setfield(L, -2, "text");
  lua_pop(L, 1);
}

static void by_push(lua_State *co) { lua_pushstring(co, expected); }
static void by_move(lua_State *co) { lua_pushstring(L, expected), lua_xmove(L, co, 1); }
static void by_replace(lua_State *co) { lua_pushstring(co, expected), lua_replace(co, -2); }
static void by_conversion(lua_State *co) { lua_tostring(co, -1); }
static void by_concatenation(lua_State *co) { lua_concat(co, 2); }
static void by_rawget(lua_State *co) { fill_holder(), lua_rawget(co, -2), clear_holder(co); }
static void by_gettable(lua_State *co) { fill_holder(), lua_gettable(co, -2), clear_holder(co); }

static void by_field(lua_State *co) {
  push_holder(L);
  lua_setglobal(L, "holder");
  lua_getglobal(co, "holder");
  lua_getfield(co, -1, "text");
  clear_holder(co);
}

static luaL_Buffer buffer;
static void prepare_buffer(lua_State *co) { luaL_buffinit(co, &buffer), luaL_addstring(&buffer, expected); }
static void by_buffer(lua_State *co) { luaL_pushresult(&buffer); }

static const struct {
  void (*prepare)(lua_State *), (*store)(lua_State *);
} ways[] = {
    {prepare_nothing, by_push},      {prepare_nothing, by_move},         {prepare_slot, by_replace},
    {prepare_number, by_conversion}, {prepare_halves, by_concatenation}, {prepare_key, by_rawget},
    {prepare_key, by_gettable},      {prepare_nothing, by_field},        {prepare_buffer, by_buffer},
};

static void take_steps(int count) {
  while (count--) step_by_kib(L, 0);
}

static const char scripts[] =
    "local function descend(depth, body) if depth == 0 then return body() end descend(depth - 1, body) end\n"
    "for _, depth in ipairs { 0, 600 } do for steps = 0, 6 do\n"
    "  local set, get\n"
    "  local co = coroutine.create(function()\n"
    "    local shared, own, got\n"
    "    set, get = function(value) shared = value end, function() return shared, own, got end\n"
    "    descend(depth, function() while true do got = { coroutine.yield() } end end)\n"
    "  end)\n"
    "  coroutine.resume(co)\n"
    "  local function around(change)\n"
    "    collectgarbage()\n"
    "    for _ = 1, steps do collectgarbage('step', 0) end\n"
    "    change()\n"
    "    for _ = 1, 40 do if collectgarbage('step', 0) then break end end\n"
    "  end\n"
    "  around(function() set { 'shared' } end)\n"
    "  around(function() coroutine.resume(co, 'got') end)\n"
    "  local level = 0 while debug.getinfo(co, level + 1, 'l') do level = level + 1 end\n"
    "  around(function() debug.setlocal(co, level, 2, { 'own' }) end)\n"
    "  local shared, own, got = get()\n"
    "  if shared[1] .. own[1] .. got[1] ~= 'sharedowngot' then return depth, steps end\n"
    "end end";

int main(void) {
  for (int mode = 0; mode < COLLECTOR_MODES; mode++) {
    Ledger ledger = {0};
    L = prepare(lua_newstate(ledger_alloc, &ledger));
    enter_collector_mode(L, mode);
#if LUA_VERSION_NUM >= 505
    lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPSIZE, 64);
#elif LUA_VERSION_NUM == 504
    if (mode == 0) lua_gc(L, LUA_GCINC, 0, 0, 6);
#endif
    int serial = 1000000;
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
      for (int steps = 0; steps < 8; steps++) {
        lua_State *co = lua_newthread(L);
        snprintf(expected, sizeof expected, "%d", ++serial);
        ways[way].prepare(co);
        lua_gc(L, LUA_GCCOLLECT, 0);
        take_steps(steps);
        ways[way].store(co);
        take_steps(mode ? 3 : 60);
        CHECK_STR(lua_tostring(co, -1), expected);
        lua_pop(L, 1);
      }
    }
    CHECK_LUA(L, scripts, "");
    lua_close(L);
    CHECK(ledger_settled(&ledger));
  }
  return finish();
}
