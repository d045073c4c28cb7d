/* Modules make and open 5.1's file handles: a userdata that starts with a C FILE *, under the
   metatable LUA_FILEHANDLE, with the function that closes it as `__close` in its environment.
   contract-abi: 5.1
   contract-no-stress: it counts on the collector being idle */
#include "check.h"

static FILE **handle_of(lua_State *L) { return luaL_checkudata(L, 1, LUA_FILEHANDLE); }

static int close_mine(lua_State *L) {
  note("closed");
  fclose(*handle_of(L));
  *handle_of(L) = NULL;
  lua_pushliteral(L, "my result");
  return 1;
}

static int open_mine(lua_State *L) {
  *(FILE **)lua_newuserdata(L, sizeof(FILE *)) = ON_WINDOWS(tmpfile(), fmemopen(NULL, 256, "w+"));
  luaL_setmetatable(L, LUA_FILEHANDLE);
  lua_newtable(L);
  lua_pushcfunction(L, close_mine);
  lua_setfield(L, -2, "__close");
  lua_setfenv(L, -2);
  return 1;
}

static int c_getc(lua_State *L) { return lua_pushfstring(L, "%c", getc(*handle_of(L))), 1; }
static int c_puts(lua_State *L) { return fputs(lua_tostring(L, 2), *handle_of(L)), 0; }
static int is_stdout(lua_State *L) { return lua_pushboolean(L, *handle_of(L) == stdout), 1; }

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "open_mine", open_mine);
  lua_register(L, "c_getc", c_getc);
  lua_register(L, "c_puts", c_puts);
  lua_register(L, "is_stdout", is_stdout);

  CHECK_LUA(L, "f = open_mine() f:write('one\\n', 25, ' rest') f:seek('set') return io.type(f), f:read('*l', '*n', '*a')",
            "file, one, 25,  rest");
  CHECK_LUA(L, "return f:close(), io.type(f), tostring(f), pcall(f.read, f)",
            "my result, closed file, file (closed), false, attempt to use a closed file");
  CHECK_NOTES("closed");

  /* C and Lua share one position and one buffer. */
  CHECK_LUA(L,
            "local f = io.tmpfile() f:write('ab') c_puts(f, '12') f:write('cd\\nef') f:seek('set')"
            "return f:read(1), c_getc(f), f:read('*n'), c_getc(f), f:read('*l'), c_getc(f)",
            "a, b, 12, c, d, e");
  CHECK_LUA(L, "return is_stdout(io.stdout), is_stdout(io.output()), io.stdout:close()",
            "true, true, nil, cannot close standard file");

  /* The function also runs for the collector and for lua_close, once each. */
  CHECK_LUA(L, "open_mine() io.output(open_mine())", "");
  lua_gc(L, LUA_GCCOLLECT);
  CHECK_NOTES("closed");
  lua_close(L);
  CHECK_NOTES("closed");
  return finish();
}
