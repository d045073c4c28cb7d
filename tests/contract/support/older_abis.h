/* Lua 5.4's spelling of what the other ABIs can do too, so that one case serves them all. */
#ifndef CONTRACT_OLDER_ABIS_H
#define CONTRACT_OLDER_ABIS_H

/* What differs between the versions, such as an expected answer. 5.5 takes the first of these three,
   and 5.2 the second. */
#if LUA_VERSION_NUM >= 504
#define BY_ABI(in_5_4, in_5_3, in_5_1) in_5_4
#elif LUA_VERSION_NUM >= 502
#define BY_ABI(in_5_4, in_5_3, in_5_1) in_5_3
#else
#define BY_ABI(in_5_4, in_5_3, in_5_1) in_5_1
#endif
#define SINCE_5_4(since, before) BY_ABI(since, before, before)
#define SINCE_5_2(since, before) BY_ABI(since, since, before)

#if LUA_VERSION_NUM == 502
#define IN_5_2(in_5_2, otherwise) in_5_2
#else
#define IN_5_2(in_5_2, otherwise) otherwise
#endif
#define SINCE_5_3(since, before) IN_5_2(before, SINCE_5_2(since, before))

#if LUA_VERSION_NUM >= 505
#define SINCE_5_5(since, before) since
#define lua_newstate(allocate, data) (lua_newstate)(allocate, data, 0)
/* These give the old value. */
#define set_pause(L, value) lua_gc(L, LUA_GCPARAM, LUA_GCPPAUSE, value)
#define set_step_multiplier(L, value) lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, value)
#define step_by_kib(L, kib) lua_gc(L, LUA_GCSTEP, (size_t)(kib) * 1024)
#else
#define SINCE_5_5(since, before) before
#define set_pause(L, value) lua_gc(L, LUA_GCSETPAUSE, value)
#define set_step_multiplier(L, value) lua_gc(L, LUA_GCSETSTEPMUL, value)
#define step_by_kib(L, kib) lua_gc(L, LUA_GCSTEP, kib)
#endif

#if LUA_VERSION_NUM < 504
#define LUA_NUMTYPES 9
#define lua_newuserdatauv(L, size, user_values) lua_newuserdata(L, size)
#define lua_gc(L, ...) OLDER_GC(L, __VA_ARGS__, 0, 0)
#define OLDER_GC(L, option, argument, ...) (lua_gc)(L, option, argument)

static inline int older_resume(lua_State *co, lua_State *from, int arguments, int *results) {
#if LUA_VERSION_NUM == 501
  if (from) lua_setlevel(from, co);
  int status = lua_resume(co, arguments);
#else
  int status = lua_resume(co, from, arguments);
#endif
  *results = lua_gettop(co);
  return status;
}
#define lua_resume older_resume
#endif

#if LUA_VERSION_NUM == 501
#define LUA_OK 0
#define lua_rawlen lua_objlen
#define luaL_setmetatable(L, name) (luaL_getmetatable(L, name), lua_setmetatable(L, -2))
#define lua_load(L, reader, data, name, mode) (lua_load)(L, reader, data, name)
#endif

#if LUA_VERSION_NUM <= 502
#define lua_dump(L, writer, data, strip) (lua_dump)(L, writer, data)
/* Every number is a float, so the checks show those with an integral value as integers. */
#define lua_isinteger(L, i) (lua_tonumber(L, i) == (lua_Number)lua_tointeger(L, i))
#endif

/* CONTINUATION(name) { ... } defines a continuation, whose body sees `L`, `status` and `context`. */
#if LUA_VERSION_NUM == 502
#define CONTINUATION(name)                                   \
  static int name##_body(lua_State *, int, int);             \
  static int name(lua_State *L) {                            \
    int context = 0, status = lua_getctx(L, &context);       \
    return name##_body(L, status, context);                  \
  }                                                          \
  static int name##_body(lua_State *L, int status, int context)
#else
#define CONTINUATION(name) static int name(lua_State *L, int status, lua_KContext context)
#endif

#endif
