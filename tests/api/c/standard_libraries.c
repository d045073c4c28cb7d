/* What a host sees of the standard libraries from C. contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "check.h"

static const struct Opener {
  lua_CFunction open;
  const char *name, *leaves;
} openers[] = {
    {luaopen_base, "", BY_ABI("table", "table", "table, table")},
    {luaopen_table, "table", "table"},
    {luaopen_os, "os", "table"},
    {luaopen_string, "string", "table"},
    {luaopen_math, "math", "table"},
    {luaopen_debug, "debug", "table"},
#if LUA_VERSION_NUM >= 502
    {luaopen_io, "io", "table"},
    {luaopen_package, "package", SINCE_5_5("table", SINCE_5_4("table, table", IN_5_2("table, table", "table")))},
    {luaopen_coroutine, "coroutine", "table"},
#if LUA_VERSION_NUM >= 503
    {luaopen_utf8, "utf8", "table"},
#endif
#endif
#if LUA_VERSION_NUM == 502 || LUA_VERSION_NUM == 503
    {luaopen_bit32, "bit32", "table"},
#endif
};

/* Older hosts call the openers directly, and count on what they leave. */
static void open_directly(void) {
  for (const struct Opener *it = openers; it < openers + sizeof openers / sizeof *openers; it++) {
    lua_State *L = luaL_newstate();
    fprintf(stderr, "opening '%s'\n", it->name);
    it->open(L);
    CHECK_STACK(L, it->leaves);
    lua_close(L);
  }
}

static int address_of(lua_State *L) {
  lua_pushlightuserdata(L, (void *)lua_tocfunction(L, 1));
  return 1;
}

static int function_at(lua_State *L) {
  lua_pushcfunction(L, (lua_CFunction)lua_touserdata(L, 1));
  return 1;
}

/* Serializers and sandboxes take a function's address, and push it again later or in another state. */
static void addresses_of_functions(void) {
  lua_State *L = open_state(), *other = open_state();
  lua_register(L, "address_of", address_of);
  lua_register(L, "function_at", function_at);
  CHECK_LUA(L,
            "local owners, count = {}, 0\n"
            "for _, library in pairs(package.loaded) do for name, f in pairs(library) do\n"
            "  if type(f) == 'function' and debug.getinfo(f).what == 'C' and debug.getinfo(f).nups == 0 then\n"
            "    assert((owners[address_of(f)] or f) == f or _VERSION == 'Lua 5.1', name)\n"
            "    owners[address_of(f)], count = f, count + 1\n"
            "  end\n"
            "end end\n"
            "for address, f in pairs(owners) do\n"
            "  assert(address_of(function_at(address)) == address)\n"
            "  assert(function_at(address) == f or _VERSION == 'Lua 5.1')\n"
            "end\n"
            "return count > 100",
            "true");
  lua_getglobal(L, "tostring");
  lua_register(other, "borrowed", lua_tocfunction(L, -1));
  CHECK_LUA(other, "return borrowed(true), borrowed == tostring", BY_ABI("true, true", "true, true", "true, false"));
  CHECK_LUA(L, "return math.atan2 == math.atan", SINCE_5_5("false", SINCE_5_3("true", "false")));
  lua_close(L);
  lua_close(other);
}

#define LIBM ON_WINDOWS("msvcrt.dll", "libm.so.6")

/* lgi and others find the record of their own library, to keep it from being unloaded. */
static void records_of_libraries(void) {
  lua_State *L = open_state();
  CHECK_LUA(L, "package.loadlib('" LIBM "', 'absent')", "");
#if LUA_VERSION_NUM == 501
  lua_getfield(L, LUA_REGISTRYINDEX, "LOADLIB: " LIBM);
  void **handle = luaL_checkudata(L, -1, "_LOADLIB");
  CHECK(ON_WINDOWS(GetProcAddress, dlsym)(*handle, "cos"));
#elif LUA_VERSION_NUM >= 505
  CHECK_LUA(L, "return type(debug.getregistry()._CLIBS['" LIBM "'])", "userdata");
#else
  CHECK_LUA(L,
            "for key, list in pairs(debug.getregistry()) do\n"
            "  if type(list) == 'table' and rawget(list, '" LIBM "') then\n"
            "    return key, list[1], list[1] == list['" LIBM "']\n"
            "  end\n"
            "end",
            LUA_VERSION_NUM == 503 ? "userdata, userdata, true" : "_CLIBS, userdata, true");
#endif
  lua_close(L);
}

static void change_of_time_zone(void) {
  lua_State *L = open_state();
  setenv("TZ", "UTC0", 1);
  CHECK_LUA(L, "return os.date('%H', 0)", "00");
  setenv("TZ", "JST-9", 1);
  CHECK_LUA(L, "return os.date('%H', 0)", is_on("musl") ? "09" : SINCE_5_2("00", "09"));
  lua_close(L);
}

int main(void) {
  open_directly();
  addresses_of_functions();
  records_of_libraries();
  change_of_time_zone();
  return finish();
}
