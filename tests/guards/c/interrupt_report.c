/* The C message handler of the host's innermost lua_pcall runs once, where an interrupt strikes.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <perigee.h>

#include "check.h"

static int stop(lua_State *L) {
  perigee_interrupt(L);
  return 0;
}

static int report_line(lua_State *L) {
  lua_Debug frame;
  int level = 1;
  while (lua_getstack(L, level++, &frame) && lua_getinfo(L, "l", &frame) && frame.currentline < 0) {}
  note("report");
  lua_pushfstring(L, "%s at %d", lua_tostring(L, 1), frame.currentline);
  return 1;
}

static int fail(lua_State *L) {
  note("fail");
  return luaL_error(L, "the handler failed");
}

static int call_script(lua_State *L) {
  note("script");
  load_source(L, "while true do end");
  lua_call(L, 0, 1);
  return 1;
}

/* Calls its argument as a host does, with a handler of its own, and passes the error on. */
static int inner_call(lua_State *L) {
  lua_pushcfunction(L, report_line);
  lua_insert(L, 1);
  return lua_pcall(L, 0, 0, 1) ? (note("(%s)", lua_tostring(L, -1)), lua_error(L)) : 0;
}

static int schedule(lua_State *L) {
  int results;
  lua_State *co = lua_tothread(L, 1);
#if LUA_VERSION_NUM == 501
  lua_setlevel(L, co);
#endif
  lua_resume(co, L, 0, &results);
  return 0;
}

/* Runs `source` under the handler on top of the stack, and gives the error. */
static const char *run(lua_State *L, const char *source) {
  CHECK_INT(load_source(L, source), LUA_OK);
  CHECK_INT(lua_pcall(L, 0, 0, -2), LUA_ERRRUN);
  perigee_clear_interrupt(L);
  const char *error = describe(L, lua_gettop(L));
  lua_settop(L, 0);
  return error;
}

static const char *const hang_on_line_2[] = {
    "local function f()\n stop() while true do end\nend f()",
    "while true do pcall(function()\n stop() while true do end\nend) end",
    "while true do xpcall(function()\n stop() while true do end\nend, function() return 'hidden' end) end",
    "while true do xpcall(function()\n stop() while true do end\nend, tostring) end",
    "coroutine.wrap(function()\n stop() while true do end\nend)()",
    "while true do coroutine.resume(coroutine.create(function()\n stop() while true do end\nend)) end",
    "while true do pcall(schedule, coroutine.create(function()\n stop() while true do end\nend)) end",
    "table.sort({1, 2}, function()\n stop() while true do end\nend)",
    "load(function()\n stop() while true do end\nend) while true do end",
    "finalizable(function()\n stop() while true do end\nend) collectgarbage() while true do end",
};

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "stop", stop);
  lua_register(L, "schedule", schedule);
  lua_register(L, "inner_call", inner_call);
  for (size_t i = 0; i < sizeof hang_on_line_2 / sizeof *hang_on_line_2; i++) {
    fprintf(stderr, "%s\n", hang_on_line_2[i]);
    lua_pushcfunction(L, report_line);
    CHECK(strstr(run(L, hang_on_line_2[i]), "interrupted at 2"));
    CHECK_NOTES("report");
  }

  load_source(L, "return debug.traceback");
  lua_call(L, 0, 1);
  const char *traceback = run(L, hang_on_line_2[1]);
  CHECK(strstr(traceback, "interrupted\nstack traceback:") && strstr(traceback, "src:2:"));

  lua_pushcfunction(L, fail);
  CHECK_STR(run(L, hang_on_line_2[1]), "interrupted");
  CHECK_NOTES("fail");

  lua_pushcfunction(L, call_script);
  CHECK_STR(run(L, hang_on_line_2[1]), "interrupted");
  CHECK_NOTES("script");

  load_source(L, "while true do end");
  CHECK_STR(run(L, hang_on_line_2[1]), "interrupted");

  lua_pushcfunction(L, report_line);
  run(L, "inner_call(function()\n stop() while true do end\nend)");
  CHECK(strstr(notes, "report (interrupted at 2)") == notes);
  notes[0] = 0;

  /* An ordinary error afterwards is handled as ever. */
  lua_pushcfunction(L, report_line);
  CHECK_STR(run(L, "\n\nerror('plain', 0)"), "plain at 3");
  lua_close(L);
  return finish();
}
