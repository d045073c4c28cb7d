/* The smaller additions of 5.5. contract-abi: 5.5 */
#include "ledger.h"

static const char *libraries_in(lua_State *L, const char *list) {
  static const char *const names[] = {"_G", "package", "coroutine", "debug", "io", "math", "os", "string", "table", "utf8"};
  static char marks[11];
  luaL_getsubtable(L, LUA_REGISTRYINDEX, list);
  for (int i = 0; i < 10; i++) marks[i] = lua_getfield(L, -1, names[i]) ? 'y' : '-', lua_pop(L, 1);
  lua_pop(L, 1);
  return marks;
}

static void selected_libraries(void) {
  for (int bit = 0; bit < 10; bit++) {
    char only[] = "----------", others[] = "yyyyyyyyyy";
    only[bit] = 'y', others[bit] = '-';
    lua_State *L = luaL_newstate();
    luaL_openselectedlibs(L, 1 << bit, ~0);
    CHECK_INT(lua_gettop(L), 0);
    CHECK_STR(libraries_in(L, LUA_LOADED_TABLE), only);
    CHECK_STR(libraries_in(L, LUA_PRELOAD_TABLE), others);
    lua_close(L);
  }
  lua_State *L = luaL_newstate();
  luaL_openselectedlibs(L, LUA_GLIBK | LUA_LOADLIBK, LUA_STRLIBK);
  CHECK_LUA(L, "return string, getmetatable(''), package.preload.io", "nil, nil, nil");
  CHECK_LUA(L, "return require('string').upper('a'), ('b'):upper(), string", "A, B, nil");
  luaL_openselectedlibs(L, LUA_MATHLIBK, 0);
  CHECK_STR(libraries_in(L, LUA_LOADED_TABLE), "yy---y-y--");
  lua_close(L);
}

static const char *order_of_keys(unsigned seed) {
  lua_State *L = prepare((lua_newstate)(luaL_alloc, NULL, seed));
  const char *order = eval(L, "local t, keys = {}, {} for i = 1, 100 do t['key' .. i] = i end "
                              "for _, i in pairs(t) do keys[#keys + 1] = i end return table.concat(keys, ' ')");
  lua_close(L);
  return order;
}

static void seeds(void) {
  char first[1000];
  strcpy(first, order_of_keys(1));
  CHECK_INT(strlen(first), 291);
  CHECK(strcmp(order_of_keys(0x9E3779B9), first) != 0);
  CHECK_STR(order_of_keys(1), first);
  /* luaL_makeseed needs no state. */
  CHECK_INT(strlen(order_of_keys(luaL_makeseed(NULL))), 291);
}

static void default_allocator(lua_State *L) {
  void *data = L;
  CHECK(lua_getallocf(L, &data) == luaL_alloc && data == NULL);
  char *block = strcpy(luaL_alloc(NULL, NULL, LUA_TSTRING, 5), "text");
  block = luaL_alloc(NULL, block, 5, 100000);
  CHECK_STR(block, "text");
  CHECK(luaL_alloc(NULL, block, 100000, 0) == NULL);
  /* It is realloc and free, so either may meet the other's blocks. */
  free(luaL_alloc(NULL, malloc(8), 8, 16));
}

static void numbers_as_text(lua_State *L) {
  luaL_dostring(L, "return math.mininteger, 2.0, 0.1, 1 / 3, -1e308, 1 / 0, '12', nil");
  for (int index = 1; index <= 9; index++) {
    char text[LUA_N2SBUFFSZ] = "untouched";
    int type = lua_type(L, index);
    unsigned size = lua_numbertocstring(L, index, text);
    note("%u:%s", size, text);
    CHECK_INT(lua_type(L, index), type);
  }
  CHECK_NOTES("21:-9223372036854775808 4:2.0 4:0.1 20:0.33333333333333331 8:-1e+308 4:inf "
              "0:untouched 0:untouched 0:untouched");
  lua_settop(L, 0);
}

static void collector_parameters(void) {
  static const int defaults[] = {20, 50, 68, 250, 200, 9600};
  lua_State *L = luaL_newstate();
  for (int parameter = 0; parameter < LUA_GCPN; parameter++) {
    CHECK_INT(lua_gc(L, LUA_GCPARAM, parameter, -1), defaults[parameter]);
    CHECK_INT(lua_gc(L, LUA_GCPARAM, parameter, 0), defaults[parameter]);
    /* Each is kept in one byte, so it reads back rounded. */
    note("%d", lua_gc(L, LUA_GCPARAM, parameter, 100));
    note("%d", lua_gc(L, LUA_GCPARAM, parameter, 333));
    note("%d", lua_gc(L, LUA_GCPARAM, parameter, 2000000000));
    note("%d", lua_gc(L, LUA_GCPARAM, parameter, defaults[parameter]));
    CHECK_NOTES("0 100 325 396800");
  }
  lua_close(L);
}

static int close_self(lua_State *L) {
  lua_closethread(L, L);
  note("must-not-be-reached");
  return 0;
}

/* A coroutine that closes itself ends there, past any pcall. */
static void closing_the_running_thread(lua_State *L) {
  int results;
  lua_register(L, "close_self", close_self);
  lua_State *co = new_coroutine(L, "local a <close> = closer('a')"
                                   "pcall(function() local b <close> = closer('b') close_self() end) note('went on')");
  CHECK_INT(lua_resume(co, L, 0, &results), LUA_OK);
  CHECK(results == 0 && lua_gettop(co) == 0 && lua_status(co) == LUA_OK);
  CHECK_NOTES("b a");

  load_source(co, "local a <close> = closer('a')"
                  "local b <close> = setmetatable({}, {__close = function() error('in close', 0) end})"
                  "table.sort({1, 2}, close_self)");
  CHECK_INT(lua_resume(co, L, 0, &results), LUA_ERRRUN);
  CHECK_STR(lua_tostring(co, -1), "in close");
  CHECK_NOTES("a:in close");
  CHECK_LUA(L, "local co = coroutine.create(close_self) return coroutine.resume(co), coroutine.status(co)", "true, dead");
  lua_settop(L, 0);
}

static int note_extra_arguments(lua_State *L) {
  lua_Debug frame;
  for (int level = 0; level < 2; level++)
    if (lua_getstack(L, level, &frame) && lua_getinfo(L, "t", &frame)) note("%d", frame.extraargs);
  return 0;
}

/* Each __call adds an argument. */
static void extra_arguments(lua_State *L) {
  lua_Debug function = {.extraargs = 9};
  lua_register(L, "extra", note_extra_arguments);
  CHECK_LUA(L,
            "local function via(f) return setmetatable({}, {__call = f}) end "
            "extra() via(extra)(1) via(via(via(function() via(via(extra))() end)))()",
            "");
  CHECK_NOTES("0 0 1 0 2 3");
  lua_getglobal(L, "extra");
  CHECK(lua_getinfo(L, ">t", &function) && function.extraargs == 0);
}

static int write_until_the_end(lua_State *L, const void *piece, size_t size, void *status) {
  if (piece) return CHECK_STR(notes, ""), 0;
  note("end %zu", size);
  lua_pushliteral(L, "left by the writer");
  return *(int *)status;
}

/* The writer is called once more, with no piece. What it leaves on the stack is dropped. */
static void end_of_a_dump(lua_State *L) {
  load_source(L, "return 'text', ''");
  for (int status = 0; status < 2; status++) {
    CHECK_INT(lua_dump(L, write_until_the_end, &status, 0), status);
    CHECK_NOTES("end 0");
    CHECK_STACK(L, "function");
  }
  lua_settop(L, 0);
}

int main(void) {
  lua_State *L = open_state();
  selected_libraries();
  seeds();
  default_allocator(L);
  numbers_as_text(L);
  collector_parameters();
  closing_the_running_thread(L);
  extra_arguments(L);
  end_of_a_dump(L);
  lua_close(L);
  return finish();
}
