/* Bindings call a function outside any protected call if the manual says that it cannot raise.
   Every export is called so here, under the hardships of error_classes.h, and held to its class:

     -  never raises
     m  raises only memory errors, and before 5.4 those of finalizers
     v  the same, since the operands here give it no other reason
     e  the same, and it may be interrupted
     !  always raises

   contract-systems: glibc musl (it forks)
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-cflags: -DLUA_COMPAT_MODULE */
#include "error_classes.h"

#define SOURCE "local name, more = 'a constant', {...} return function() return name, more end"
#define NEW_NAME "a name not yet interned"
#define COPY(index) lua_pushvalue(L, index)

static lua_State *suspended;
static lua_Debug frame;
static luaL_Buffer buffer;
static char large[20000];
static int count, reference;
static size_t size;

static int nothing(lua_State *L) { return 0; }
static int allocating(lua_State *L) { return lua_newtable(L), 1; }
static int raising(lua_State *L) { return luaL_error(L, "on purpose"); }
static int yielding(lua_State *L) { return lua_yield(L, 0); }
static void hook(lua_State *L, lua_Debug *event) {}
static int discard(lua_State *L, const void *piece, size_t size, void *data) { return 0; }

static const char *read_source(lua_State *L, void *calls, size_t *size) {
  *size = (*(int *)calls)++ ? 0 : sizeof SOURCE - 1;
  return SOURCE;
}

static void push_formatted(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
}

static void push_userdata(lua_State *L, int count) {
  luaL_checkstack(L, count + 10, NULL);
  while (count--) lua_newuserdatauv(L, 8, 0);
}

static lua_State *thread_running(lua_State *L, lua_CFunction body) {
  lua_State *thread = new_coroutine(L, "(...)()");
  lua_pushcfunction(thread, body);
  return thread;
}

static void close_if_made(lua_State *L) {
  if (L) lua_close(L);
}

static const luaL_Reg functions[] = {{NEW_NAME, nothing}, {NULL, NULL}};
static const char *const options[] = {"other", "12", NULL};

static void push_fixtures(lua_State *L) {
  luaL_checkstack(L, 40, NULL);
  CHECK(!luaL_dostring(L, "return {1, 2, 3, key = 'value'}"));
  lua_newuserdatauv(L, 8, 1);
  luaL_newmetatable(L, "kind");
  lua_setmetatable(L, USERDATA);
  CHECK(!luaL_dostring(L, "local a, b = 1, 2 return function(...) local t = {a, b, ...} return t end,"
                          "math.floor, ('a'):gmatch('.')"));
  lua_pushinteger(L, 1);
  lua_pushcclosure(L, nothing, 1);
  suspended = new_coroutine(L, "local function f(a, ...) coroutine.yield() return {a} end f(1, 2)");
  CHECK_INT(lua_resume(suspended, L, 0, &count), LUA_YIELD);
  CHECK(lua_getstack(suspended, 1, &frame));
  lua_pushliteral(L, "12");
  lua_pushnumber(L, 1234.5);
  lua_newtable(L);
  lua_pushcfunction(L, counting_finalizer);
  lua_setfield(L, COUNTING, "__gc");

  lua_newtable(L);
  lua_newtable(L);
  lua_pushliteral(L, "finalizer failed");
  lua_pushcclosure(L, failing_finalizer, 1);
  lua_setfield(L, -2, "__gc");
  for (int i = 1; i <= 20; i++) {
    lua_newuserdatauv(L, 1, 0);
    COPY(-2);
    lua_setmetatable(L, -2);
    lua_rawseti(L, DOOMED, i);
  }
  lua_pop(L, 1);
  CHECK_INT(lua_gettop(L), FIXTURES);
  lua_gc(L, LUA_GCCOLLECT, 0);
  lua_gc(L, LUA_GCSTOP, 0);
}

static void try_stack_and_values(lua_State *L) {
  ROW(lua_gettop, "---", 0, , lua_gettop(L))
  /* 5.4 gives it 'e' for the slots that it closes, and there are none here. */
  ROW(lua_settop, "---", 9, , lua_settop(L, lua_gettop(L) + 9), lua_settop(L, 0))
  ROW(lua_checkstack, "--m", 0, , lua_checkstack(L, 5000))
  ROW(lua_checkstack, "---", 0, , CHECK(!lua_checkstack(L, 2000000)))
  ROW(lua_pushvalue, "---", 1, , COPY(LIBRARY))
  ROW(lua_xmove, "---", 0, (CHECK(lua_checkstack(suspended, 2)), COPY(LIBRARY), COPY(TEXT)),
      lua_xmove(L, suspended, 2), lua_xmove(suspended, L, 2))
  ROW(lua_type, "---", 0, , lua_type(L, LIBRARY))
  ROW(lua_typename, "---", 0, , lua_typename(L, LUA_TTHREAD))
  ROW(lua_iscfunction, "---", 0, , CHECK(lua_iscfunction(L, LIBRARY)))
  ROW(lua_isnumber, "---", 0, , CHECK(lua_isnumber(L, TEXT)))
  ROW(lua_isstring, "---", 0, , CHECK(lua_isstring(L, NUMBER)))
  ROW(lua_isuserdata, "---", 0, , lua_isuserdata(L, USERDATA))
  ROW(lua_rawequal, "---", 0, , lua_rawequal(L, LIBRARY, ITERATOR))
  ROW(lua_toboolean, "---", 0, , lua_toboolean(L, TEXT))
  ROW(lua_tocfunction, "---", 0, , CHECK(lua_tocfunction(L, LIBRARY) && lua_tocfunction(L, ITERATOR)))
  ROW(lua_topointer, "---", 0, , CHECK(lua_topointer(L, LIBRARY)), lua_topointer(L, TEXT))
  ROW(lua_tothread, "---", 0, , lua_tothread(L, THREAD))
  ROW(lua_touserdata, "---", 0, , lua_touserdata(L, USERDATA))
  ROW(lua_tolstring, "mmm", 0, , lua_tolstring(L, NUMBER, &size))
  ROW(lua_tolstring, "---", 0, , lua_tolstring(L, TEXT, &size)) /* only a number is converted */
  ROW(lua_pushnil, "---", 1, , lua_pushnil(L))
  ROW(lua_pushboolean, "---", 1, , lua_pushboolean(L, 1))
  ROW(lua_pushinteger, "---", 1, , lua_pushinteger(L, PTRDIFF_MIN))
  ROW(lua_pushnumber, "---", 1, , lua_pushnumber(L, 0.1))
  ROW(lua_pushlightuserdata, "---", 1, , lua_pushlightuserdata(L, (void *)UINTPTR_MAX))
  ROW(lua_pushthread, "---", 1, , lua_pushthread(L))
  ROW(lua_pushstring, "mmm", 1, , lua_pushstring(L, NEW_NAME))
  ROW(lua_pushlstring, "mmm", 1, , lua_pushlstring(L, large, sizeof large))
  ROW(lua_pushfstring, "vvm", 1, , lua_pushfstring(L, "%s %d %f %s", NEW_NAME, 1, 0.5, large))
  ROW(lua_pushvfstring, "vmm", 1, , push_formatted(L, "%s %d %f %s", NEW_NAME, 1, 0.5, large))
  ROW(lua_pushcclosure, "mmm", 0, COPY(TEXT), lua_pushcclosure(L, nothing, 1))
  ROW(lua_pushcclosure, "--m", 1, , lua_pushcfunction(L, allocating))
  ROW(lua_pushcclosure, "--m", 1, , lua_pushcfunction(L, lua_tocfunction(L, LIBRARY)))
  ROW(lua_concat, "eee", 0, (COPY(TEXT), COPY(NUMBER)), lua_concat(L, 2))
}

static void try_tables(lua_State *L) {
  ROW(lua_createtable, "mmm", 1, , lua_createtable(L, 10, 10))
  ROW(lua_gettable, "eee", 0, COPY(TEXT), lua_gettable(L, TABLE))
  ROW(lua_settable, "eee", 0, (COPY(TEXT), COPY(TEXT)), lua_settable(L, TABLE))
  ROW(lua_getfield, "eee", 1, , lua_getfield(L, TABLE, NEW_NAME))
  ROW(lua_setfield, "eee", 0, COPY(TEXT), lua_setfield(L, TABLE, NEW_NAME))
  ROW(lua_rawget, "---", 0, COPY(LIBRARY), lua_rawget(L, TABLE))
  ROW(lua_rawget, "---", 0, lua_pushlstring(L, large, sizeof large), lua_rawget(L, TABLE))
  ROW(lua_rawgeti, "---", 1, , lua_rawgeti(L, TABLE, 77))
  ROW(lua_rawset, "mmm", 0, (COPY(LIBRARY), COPY(TEXT)), lua_rawset(L, TABLE))
  ROW(lua_rawseti, "mmm", 0, COPY(TEXT), lua_rawseti(L, TABLE, 77))
  ROW(lua_next, "vvv", 1, lua_pushnil(L), while (lua_next(L, TABLE)) lua_pop(L, 1))
  ROW(lua_getmetatable, "---", 1, , CHECK(lua_getmetatable(L, TEXT)))
  ROW(lua_setmetatable, "---", 0, COPY(TABLE), lua_setmetatable(L, LIBRARY))
  ROW(lua_setmetatable, "---", 1, push_userdata(L, 100),
      for (int i = 2; i <= 101; i++) COPY(TABLE), lua_setmetatable(L, -i))
  ROW(lua_setmetatable, "---", 1, (push_userdata(L, 100), trial.finalizers_owed = 100),
      for (int i = 2; i <= 101; i++) COPY(COUNTING), lua_setmetatable(L, -i))
}

static void try_states_and_calls(lua_State *L) {
  lua_State *thread;
  ROW(lua_newstate, "---", 0, , close_if_made(lua_newstate(ledger_alloc, &ledger)))
  ROW(luaL_newstate, "---", 0, , close_if_made(luaL_newstate()))
  /* The reference 5.3 keeps the error of each finalizer on the stack, and overruns one that is full. */
  ROW(lua_close, "---", BY_ABI(0, 40, 0), , lua_close(L), trial.is_closed = 1)
  ROW(lua_newthread, "mmm", 1, , lua_newthread(L))
  ROW(lua_atpanic, "---", 0, , lua_atpanic(L, judge_error))
  ROW(lua_getallocf, "---", 0, , lua_getallocf(L, NULL))
  ROW(lua_setallocf, "---", 0, , lua_setallocf(L, ledger_alloc, &ledger))
  ROW(lua_status, "---", 0, , lua_status(suspended))
  ROW(lua_gc, "-mm", 0, , lua_gc(L, LUA_GCCOLLECT, 0))
  ROW(lua_gc, "-mm", 0, , step_by_kib(L, 1000))
  ROW(lua_gc, "---", 0, , lua_gc(L, LUA_GCCOUNT, 0), set_pause(L, 100), lua_gc(L, LUA_GCRESTART, 0))
  ROW(lua_error, "!!!", 0, COPY(TEXT), lua_error(L))

#if LUA_VERSION_NUM == 501
#define CALL_ROW(name, ...) ROW(name, __VA_ARGS__)
#else
#define CALL_ROW(name, ...) ROW(name##k, __VA_ARGS__)
#endif
  CALL_ROW(lua_call, "eee", 0, COPY(SCRIPT), lua_call(L, 0, 1))
  CALL_ROW(lua_pcall, "---", 0, COPY(SCRIPT), lua_pcall(L, 0, 1, 0))
  CALL_ROW(lua_pcall, "---", 0, COPY(LIBRARY), CHECK(lua_pcall(L, 0, 0, 0)))
  CALL_ROW(lua_pcall, "---", 0, COPY(TABLE), CHECK(lua_pcall(L, 0, 0, SCRIPT)))
  CALL_ROW(lua_pcall, "---", 0, lua_pushcfunction(L, raising), CHECK(lua_pcall(L, 0, 0, LIBRARY)))
  CALL_ROW(lua_pcall, "---", 0, load_source(L, "local function f() f() end f()"), CHECK(lua_pcall(L, 0, 0, 0)))
  /* It leaves through the lua_resume that runs it. */
  CALL_ROW(lua_yield, "---", 0, thread = thread_running(L, yielding), CHECK(lua_resume(thread, L, 1, &count)))
  ROW(lua_resume, "---", 0, , lua_resume(suspended, L, 0, &count))
  ROW(lua_resume, "---", 0, thread = thread_running(L, raising), CHECK(lua_resume(thread, L, 1, &count) > LUA_YIELD))
  /* Against its manual, the reference allocates the message that refuses a dead coroutine unprotected. */
  ROW(lua_resume, "mmm", 0, (thread = thread_running(L, raising), lua_resume(thread, L, 1, &count)),
      CHECK(lua_resume(thread, L, 0, &count) > LUA_YIELD))

  /* 5.1's manual gives 'm' to luaL_loadstring and lua_dump, but its library never raises there. */
  ROW(lua_load, "---", 1, count = 0, lua_load(L, read_source, &count, NEW_NAME, NULL))
  ROW(luaL_loadstring, "---", 1, , luaL_loadstring(L, SOURCE))
  ROW(luaL_loadstring, "---", 1, , CHECK(luaL_loadstring(L, "local x = = 1")))
  /* Against its manual, the reference 5.5 makes a table of the strings that it has written. */
  ROW(lua_dump, SINCE_5_5("m  ", "---"), SINCE_5_5(1, 0), COPY(SCRIPT), CHECK_INT(lua_dump(L, discard, NULL, 0), 0))
#if LUA_VERSION_NUM < 505
  ROW(lua_dump, "---", 0, COPY(LIBRARY), CHECK_INT(lua_dump(L, discard, NULL, 1), 1))
#endif
}

static void try_debugging(lua_State *L) {
  ROW(lua_getstack, "---", 0, , CHECK(lua_getstack(suspended, 1, &frame)))
  /* Only the table of lines takes memory. */
  ROW(lua_getinfo, "mmm", 1, COPY(SCRIPT), lua_getinfo(L, ">fL", &frame))
  ROW(lua_getinfo, "---", 0, COPY(LIBRARY), CHECK(lua_getinfo(L, ">nSluf", &frame)))
  ROW(lua_getinfo, "---", 0, , CHECK(lua_getinfo(suspended, "nSlu", &frame)))
  ROW(lua_getlocal, "---", 0, lua_checkstack(suspended, 1), CHECK_STR(lua_getlocal(suspended, &frame, 1), "a"))
  ROW(lua_setlocal, "---", 0, lua_pushnil(suspended), CHECK_STR(lua_setlocal(suspended, &frame, 1), "a"))
  ROW(lua_getupvalue, "---", 1, , CHECK_STR(lua_getupvalue(L, SCRIPT, 2), "b"))
  ROW(lua_getupvalue, "---", 1, , lua_getupvalue(L, ITERATOR, 1))
  ROW(lua_setupvalue, "---", 0, COPY(LIBRARY), CHECK_STR(lua_setupvalue(L, SCRIPT, 1), "a"))
  ROW(lua_setupvalue, "---", 0, COPY(TABLE), CHECK_STR(lua_setupvalue(L, CLOSURE, 1), ""))
  ROW(lua_sethook, "---", 0, , lua_sethook(suspended, hook, 15, 1), lua_sethook(L, hook, 15, 1))
  ROW(lua_gethook, "---", 0, , lua_gethook(L))
  ROW(lua_gethookcount, "---", 0, , lua_gethookcount(L))
  ROW(lua_gethookmask, "---", 0, , lua_gethookmask(L))
}

#define OPENER_ROW(name) ROW(name, "eee", 0, (lua_pushcfunction(L, name), COPY(TEXT)), lua_call(L, 1, 0))
#define BUFFER_ROW(name, ...) ROW(name, "mmm", 2, , luaL_buffinit(L, &buffer), __VA_ARGS__, luaL_pushresult(&buffer))

static void try_auxiliary_library(lua_State *L) {
  ROW(luaL_argerror, "!!!", 0, , luaL_argerror(L, 1, NEW_NAME))
  ROW(luaL_error, "!!!", 0, , luaL_error(L, NEW_NAME))
  ROW(luaL_checkany, "vvv", 0, , luaL_checkany(L, TEXT))
  ROW(luaL_checkinteger, "vvv", 0, , luaL_checkinteger(L, TEXT))
  ROW(luaL_checknumber, "vvv", 0, , luaL_checknumber(L, TEXT))
  ROW(luaL_checklstring, "vvv", 0, , luaL_checklstring(L, NUMBER, &size))
  ROW(luaL_checkoption, "vvv", 0, , luaL_checkoption(L, TEXT, NULL, options))
  ROW(luaL_checkstack, "vvv", 0, , luaL_checkstack(L, 3, NULL))
  ROW(luaL_checktype, "vvv", 0, , luaL_checktype(L, LIBRARY, LUA_TFUNCTION))
  ROW(luaL_checkudata, "vvv", 0, , luaL_checkudata(L, USERDATA, "kind"))
  ROW(luaL_optinteger, "vvv", 0, , luaL_optinteger(L, TEXT, 0))
  ROW(luaL_optnumber, "vvv", 0, , luaL_optnumber(L, TEXT, 0))
  ROW(luaL_optlstring, "vvv", 0, , luaL_optlstring(L, NUMBER, NULL, &size))
  ROW(luaL_callmeta, "eee", 1, , luaL_callmeta(L, USERDATA, NEW_NAME))
  ROW(luaL_getmetafield, "mmm", 1, , luaL_getmetafield(L, USERDATA, NEW_NAME))
  ROW(luaL_newmetatable, "mmm", 1, , luaL_newmetatable(L, NEW_NAME))
  ROW(luaL_gsub, "mmm", 1, , luaL_gsub(L, large, "xxxx", "y"))
  ROW(luaL_where, "mmm", 1, , luaL_where(L, 0))
  ROW(luaL_ref, "mmm", 0, COPY(LIBRARY), luaL_ref(L, TABLE))
  /* Against their manuals, 5.3 and 5.1 add the head of the free list to a table when they first need it. */
  ROW(luaL_unref, "-mm", 0, (COPY(TEXT), reference = luaL_ref(L, TABLE)), luaL_unref(L, TABLE, reference))
  ROW(luaL_unref, "---", 0,
      (COPY(TEXT), COPY(TEXT), reference = luaL_ref(L, TABLE), luaL_unref(L, TABLE, luaL_ref(L, TABLE))),
      luaL_unref(L, TABLE, reference))
  ROW(luaL_buffinit, "---", 1, , luaL_buffinit(L, &buffer))
  BUFFER_ROW(luaL_addlstring, luaL_addlstring(&buffer, large, sizeof large))
  BUFFER_ROW(luaL_addstring, luaL_addstring(&buffer, large))
  BUFFER_ROW(luaL_addvalue, COPY(NUMBER), luaL_addvalue(&buffer))
  BUFFER_ROW(luaL_pushresult, luaL_addchar(&buffer, '~'))
#if LUA_VERSION_NUM >= 505
  ROW(luaL_openselectedlibs, "e  ", 0, , luaL_openselectedlibs(L, ~LUA_IOLIBK, LUA_IOLIBK))
#else
  ROW(luaL_openlibs, "eem", 0, , luaL_openlibs(L))
#endif
  OPENER_ROW(luaopen_base)
  OPENER_ROW(luaopen_debug)
  OPENER_ROW(luaopen_io)
  OPENER_ROW(luaopen_math)
  OPENER_ROW(luaopen_os)
  OPENER_ROW(luaopen_package)
  OPENER_ROW(luaopen_string)
  OPENER_ROW(luaopen_table)
}

#if LUA_VERSION_NUM >= 502
static void try_exports_since_5_2(lua_State *L) {
  ROW(lua_absindex, "-- ", 0, , lua_absindex(L, -1))
  ROW(lua_copy, "-- ", 0, , lua_copy(L, LIBRARY, TEXT))
  ROW(lua_version, "-- ", 0, , lua_version(L))
  ROW(lua_tointegerx, "-- ", 0, , CHECK_INT(lua_tointegerx(L, TEXT, &count), 12))
  ROW(lua_tonumberx, "-- ", 0, lua_pushstring(L, large), lua_tonumberx(L, -1, &count))
  ROW(lua_rawlen, "-- ", 0, , CHECK_INT(lua_rawlen(L, TABLE), 3))
  ROW(lua_rawgetp, "-- ", 1, , lua_rawgetp(L, TABLE, large))
  ROW(lua_rawsetp, "mm ", 0, COPY(TEXT), lua_rawsetp(L, TABLE, large))
  ROW(lua_upvalueid, "-- ", 0, , CHECK(lua_upvalueid(L, SCRIPT, 1) && lua_upvalueid(L, CLOSURE, 1)))
  ROW(lua_upvaluejoin, "-- ", 0, , lua_upvaluejoin(L, SCRIPT, 1, SCRIPT, 2))
  ROW(lua_getlocal, "-- ", 0, COPY(SCRIPT), lua_getlocal(L, NULL, 1))
  ROW(lua_setmetatable, "-- ", 0, (COPY(COUNTING), trial.finalizers_owed = 1), lua_setmetatable(L, TABLE))
  ROW(lua_arith, "ee ", 0, (COPY(TEXT), COPY(NUMBER)), lua_arith(L, LUA_OPADD))
  ROW(lua_compare, "ee ", 0, , lua_compare(L, TEXT, TEXT, LUA_OPLT))
  ROW(lua_len, "ee ", 1, , lua_len(L, TABLE))
  ROW(lua_getglobal, "ee ", 1, , lua_getglobal(L, NEW_NAME))
  ROW(lua_setglobal, "ee ", 0, COPY(TEXT), lua_setglobal(L, NEW_NAME))
  ROW(luaL_checkversion_, "vv ", 0, , luaL_checkversion(L))
  ROW(luaL_loadbufferx, "-- ", 1, , luaL_loadbufferx(L, SOURCE, sizeof SOURCE - 1, NEW_NAME, "t"))
  ROW(luaL_loadbufferx, "-- ", 1, , CHECK(luaL_loadbufferx(L, SOURCE, sizeof SOURCE - 1, NEW_NAME, "b")))
  ROW(luaL_loadbufferx, "-- ", 1, , CHECK(luaL_loadbufferx(L, LUA_SIGNATURE, 4, NEW_NAME, NULL)))
  ROW(luaL_loadfilex, "mm ", 1, , luaL_loadfilex(L, "/dev/null", NULL))
  ROW(luaL_loadfilex, "mm ", 1, , CHECK(luaL_loadfilex(L, "absent", NULL)))
  ROW(luaL_setmetatable, "-- ", 0, COPY(TABLE), luaL_setmetatable(L, "kind"))
  /* Against its manual, the reference interns the name. */
  ROW(luaL_setmetatable, "mm ", 0, COPY(TABLE), luaL_setmetatable(L, NEW_NAME))
  ROW(luaL_testudata, "mm ", 0, , luaL_testudata(L, USERDATA, NEW_NAME))
  ROW(luaL_execresult, "mm ", 3, , luaL_execresult(L, 256))
  ROW(luaL_fileresult, "mm ", 3, , luaL_fileresult(L, 0, NEW_NAME))
  ROW(luaL_getsubtable, "ee ", 1, , luaL_getsubtable(L, TABLE, NEW_NAME))
  ROW(luaL_len, "ee ", 0, , luaL_len(L, TABLE))
  ROW(luaL_requiref, "ee ", 1, , luaL_requiref(L, NEW_NAME, allocating, 1))
  ROW(luaL_setfuncs, "mm ", 0, COPY(TABLE), luaL_setfuncs(L, functions, 0))
  ROW(luaL_tolstring, "ee ", 1, , luaL_tolstring(L, LIBRARY, &size))
  /* Against its manual, the reference reports a stack that cannot grow as an overflow, so this has room. */
  ROW(luaL_traceback, "mm ", 20, , luaL_traceback(L, suspended, NEW_NAME, 0))
  ROW(luaL_buffinitsize, "mm ", 1, , luaL_buffinitsize(L, &buffer, sizeof large))
  ROW(luaL_pushresultsize, "mm ", 1, , *luaL_buffinitsize(L, &buffer, 1) = '~', luaL_pushresultsize(&buffer, 1))
  BUFFER_ROW(luaL_prepbuffsize, luaL_prepbuffsize(&buffer, sizeof large))
  OPENER_ROW(luaopen_coroutine)
#if LUA_VERSION_NUM >= 503
  ROW(lua_rotate, "-- ", 0, , lua_rotate(L, TABLE, 3))
  ROW(lua_isinteger, "-- ", 0, , lua_isinteger(L, NUMBER))
  ROW(lua_isyieldable, "-- ", 0, , lua_isyieldable(L))
  ROW(lua_stringtonumber, "-- ", 1, , CHECK(lua_stringtonumber(L, "0x1.8p1")))
  ROW(lua_geti, "ee ", 1, , lua_geti(L, TABLE, 77))
  ROW(lua_seti, "ee ", 0, COPY(TEXT), lua_seti(L, TABLE, 77))
  OPENER_ROW(luaopen_utf8)
#endif
}
#endif

#if LUA_VERSION_NUM >= 504
static void ignore_warning(void *data, const char *piece, int more) {}

static lua_State *thread_to_close(lua_State *L) {
  lua_State *thread = new_coroutine(L, "local a <close> = setmetatable({}, {__close = function() error({}) end})"
                                       "coroutine.yield()");
  CHECK_INT(lua_resume(thread, L, 0, &count), LUA_YIELD);
  return thread;
}

static void try_exports_of_this_abi(lua_State *L) {
  int (*close_thread)(lua_State *, lua_State *) = find_export("lua_closethread"); /* since 5.4.6 */
  lua_State *thread;
  ROW(lua_newuserdatauv, "m  ", 1, , lua_newuserdatauv(L, 100, 3))
  ROW(lua_getiuservalue, "-  ", 1, , lua_getiuservalue(L, USERDATA, 1))
  ROW(lua_setiuservalue, "-  ", 0, COPY(LIBRARY), CHECK(lua_setiuservalue(L, USERDATA, 1)))
  ROW(lua_gc, "-  ", 0, , lua_gc(L, LUA_GCGEN, 0, 0), step_by_kib(L, 0), lua_gc(L, LUA_GCINC, 0, 0, 0))
  ROW(lua_setwarnf, "-  ", 0, , lua_setwarnf(L, ignore_warning, NULL))
  ROW(lua_warning, "-  ", 0, lua_setwarnf(L, ignore_warning, NULL), lua_warning(L, NEW_NAME, 0))
  ROW(lua_toclose, "v  ", 0, CHECK(!luaL_dostring(L, "return closer('x')")), lua_toclose(L, -1))
  ROW(lua_closeslot, "e  ", 0, CHECK(!luaL_dostring(L, "return closer('x')")), lua_toclose(L, -1), lua_closeslot(L, -1))
  ROW(lua_resetthread, "-  ", 0, , CHECK_INT(lua_resetthread(suspended), LUA_OK))
  ROW(lua_resetthread, "-  ", 0, thread = thread_to_close(L), CHECK(lua_resetthread(thread)))
  if (close_thread) {
    ROW(lua_closethread, "-  ", 0, , CHECK_INT(close_thread(suspended, L), LUA_OK))
    ROW(lua_closethread, "-  ", 0, thread = thread_to_close(L), CHECK(close_thread(thread, L)))
  }
#if LUA_VERSION_NUM == 504
  ROW(lua_setcstacklimit, "-  ", 0, , lua_setcstacklimit(L, 100))
#else
  char digits[LUA_N2SBUFFSZ], *owned;
  ROW(lua_numbertocstring, "-  ", 0, , CHECK_INT(lua_numbertocstring(L, NUMBER, digits), 7))
  ROW(lua_pushexternalstring, "m  ", 1, , lua_pushexternalstring(L, large, sizeof large - 1, NULL, NULL))
  ROW(lua_pushexternalstring, "m  ", 1, (owned = ledger_alloc(&ledger, NULL, 0, 4), strcpy(owned, "own")),
      lua_pushexternalstring(L, owned, 3, ledger_alloc, &ledger))
  ROW(luaL_makeseed, "-  ", 0, , luaL_makeseed(L))
  ROW(luaL_alloc, "-  ", 0, , luaL_alloc(NULL, luaL_alloc(NULL, NULL, 0, 8), 8, 0))
#endif
  ROW(luaL_typeerror, "!  ", 0, , luaL_typeerror(L, 1, NEW_NAME))
  BUFFER_ROW(luaL_addgsub, luaL_addgsub(&buffer, large, "xxxx", "y"))
}
#elif LUA_VERSION_NUM >= 502
static void try_exports_of_this_abi(lua_State *L) {
  ROW(lua_newuserdata, " m ", 1, , lua_newuserdata(L, 100))
  ROW(lua_getuservalue, " - ", 1, , lua_getuservalue(L, USERDATA))
  ROW(lua_setuservalue, " - ", 0, COPY(IN_5_2(TABLE, LIBRARY)), lua_setuservalue(L, USERDATA))
  OPENER_ROW(luaopen_bit32)
#if LUA_VERSION_NUM == 502
  ROW(lua_insert, " - ", 0, , lua_insert(L, TABLE))
  ROW(lua_remove, " - ", 0, , lua_remove(L, TABLE))
  ROW(lua_replace, " - ", 0, COPY(LIBRARY), lua_replace(L, TEXT))
  ROW(lua_getctx, " - ", 0, , CHECK_INT(lua_getctx(L, &count), LUA_OK))
  ROW(lua_pushunsigned, " - ", 1, , lua_pushunsigned(L, UINT_MAX))
  ROW(lua_tounsignedx, " - ", 0, , CHECK_INT(lua_tounsignedx(L, TEXT, &count), 12))
  ROW(luaL_checkunsigned, " v ", 0, , luaL_checkunsigned(L, TEXT))
  ROW(luaL_optunsigned, " v ", 0, , luaL_optunsigned(L, TEXT, 0))
  ROW(luaL_pushmodule, " m ", 1, , luaL_pushmodule(L, NEW_NAME, 1))
  ROW(luaL_openlib, " m ", 1, , luaL_openlib(L, NEW_NAME, functions, 0))
  ROW(lua_gc, " m ", 0, , lua_gc(L, LUA_GCGEN, 0), lua_gc(L, LUA_GCSTEP, 0), lua_gc(L, LUA_GCINC, 0))
#endif
}
#else
static void try_exports_of_this_abi(lua_State *L) {
  ROW(lua_newuserdata, "  m", 1, , lua_newuserdata(L, 100))
  ROW(lua_insert, "  -", 0, , lua_insert(L, TABLE))
  ROW(lua_remove, "  -", 0, , lua_remove(L, TABLE))
  ROW(lua_replace, "  -", 0, COPY(LIBRARY), lua_replace(L, TEXT))
  ROW(lua_replace, "  -", 0, COPY(LUA_GLOBALSINDEX), lua_replace(L, LUA_GLOBALSINDEX))
  ROW(lua_tointeger, "  -", 0, , CHECK_INT(lua_tointeger(L, TEXT), 12))
  ROW(lua_tonumber, "  -", 0, lua_pushstring(L, large), lua_tonumber(L, -1))
  ROW(lua_objlen, "  -", 0, , CHECK_INT(lua_objlen(L, TABLE), 3))
  /* Against its manual, the reference turns a number into a string here. */
  ROW(lua_objlen, "  m", 0, , lua_objlen(L, NUMBER))
  ROW(lua_equal, "  e", 0, , lua_equal(L, TABLE, COUNTING))
  ROW(lua_lessthan, "  e", 0, , lua_lessthan(L, TEXT, TEXT))
  ROW(lua_setlevel, "  -", 0, , lua_setlevel(L, suspended))
  ROW(lua_cpcall, "  -", 1, , lua_cpcall(L, allocating, NULL))
  ROW(lua_cpcall, "  -", 1, , CHECK(lua_cpcall(L, raising, NULL)))
  ROW(lua_getfenv, "  -", 1, , for (int i = TABLE; i <= THREAD; i++) lua_getfenv(L, i), lua_pop(L, 1))
  ROW(lua_setfenv, "  -", 1, , for (int i = USERDATA; i <= THREAD; i++) {
    COPY(TABLE);
    CHECK(lua_setfenv(L, i));
    lua_getfenv(L, i);
    CHECK(lua_rawequal(L, -1, TABLE));
    lua_pop(L, 1);
  })
  ROW(luaL_loadbuffer, "  -", 1, , luaL_loadbuffer(L, SOURCE, sizeof SOURCE - 1, NEW_NAME))
  ROW(luaL_loadbuffer, "  -", 1, , CHECK(luaL_loadbuffer(L, LUA_SIGNATURE, 4, NEW_NAME)))
  ROW(luaL_loadfile, "  m", 1, , luaL_loadfile(L, "/dev/null"))
  ROW(luaL_loadfile, "  m", 1, , CHECK(luaL_loadfile(L, "absent")))
  ROW(luaL_findtable, "  m", 1, , luaL_findtable(L, TABLE, "new.names", 1))
  ROW(luaL_register, "  m", 1, , luaL_register(L, NEW_NAME, functions))
  ROW(luaL_openlib, "  m", 1, , luaL_openlib(L, NEW_NAME, functions, 0))
  ROW(luaL_typerror, "  !", 0, , luaL_typerror(L, 1, NEW_NAME))
  ROW(luaL_prepbuffer, "  -", 1, , luaL_buffinit(L, &buffer), luaL_prepbuffer(&buffer))
  /* Against its manual, the reference moves what the buffer holds into a string. */
  BUFFER_ROW(luaL_prepbuffer, luaL_addchar(&buffer, '~'), luaL_prepbuffer(&buffer))
}
#endif

static void try_additions(lua_State *L) {
  void (*set_memory_limit)(lua_State *, size_t) = find_export("perigee_set_memory_limit");
  void (*allow_binary_chunks)(lua_State *, int) = find_export("perigee_allow_binary_chunks");
  void (*use_pages)(lua_State *) = find_export("perigee_use_pages");
  void (*set_jit)(lua_State *, int) = find_export("perigee_set_jit");
  ROW(perigee_interrupt, "---", 0, , interrupt(L))
  ROW(perigee_clear_interrupt, "---", 0, , clear_interrupt(L))
  ROW(perigee_set_memory_limit, "---", 0, , set_memory_limit(L, 1), set_memory_limit(L, 0))
  ROW(perigee_allow_binary_chunks, "---", 0, , allow_binary_chunks(L, 0))
  ROW(perigee_set_jit, "---", 0, , set_jit(L, 0), set_jit(L, 1))
  ROW(perigee_use_pages, "---", 0, , use_pages(L))
}

int main(void) {
  interrupt = find_export("perigee_interrupt");
  clear_interrupt = find_export("perigee_clear_interrupt");
  memset(large, 'x', sizeof large - 1);
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  lua_atpanic(L, judge_error);
  push_fixtures(L);

  /* The hardship is real: an allocation does meet a failing finalizer. */
  ROW(lua_createtable, "mmm", 1, , for (int i = 0; i < 3; i++) lua_createtable(L, 1000, 0), lua_pop(L, 1);
      CHECK(trial.hardships != FINALIZER_DUE || trial.failed_finalizers > 0))

  try_stack_and_values(L);
  try_tables(L);
  try_states_and_calls(L);
  try_debugging(L);
  try_auxiliary_library(L);
#if LUA_VERSION_NUM >= 502
  try_exports_since_5_2(L);
#endif
  try_exports_of_this_abi(L);
  if (interrupt) try_additions(L);
  check_every_export_is_listed();
  lua_close(L);
  return finish();
}
