/* Runs scripts that the host does not trust, with limits on time, memory and reach.
   docs/sandbox.md says what this does and does not cover. */
#define _XOPEN_SOURCE 700
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <perigee.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum { MEMORY_BYTES = 4 << 20 };

/* The libraries are opened in full, and everything that is not listed here is then removed. */
static const char keep_only_safe_globals[] =
    "local safe = {}\n"
    "for name in ([[_G _VERSION assert error ipairs load loadstring next pairs pcall print\n"
    "  select setmetatable tonumber tostring type unpack xpcall\n"
    "  coroutine math string table utf8]]):gmatch('%S+') do safe[name] = true end\n"
    "for name in pairs(_G) do if not safe[name] then _G[name] = nil end end";

static lua_State *volatile running;

static void on_alarm(int signal_number) {
  (void)signal_number;
  if (running != NULL) perigee_interrupt(running); /* Safe in a signal handler. */
}

static void set_alarm(int milliseconds) {
  struct itimerval timer = {{0, 0}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

/* Each script gets a state of its own, so that it cannot leave anything for the next. */
static int run_untrusted(const char *source, int milliseconds) {
  lua_State *L = luaL_newstate();
  if (L == NULL) return 1;
  luaL_openlibs(L);
  if (luaL_dostring(L, keep_only_safe_globals)) {
    lua_close(L);
    return 1;
  }
  perigee_allow_binary_chunks(L, 0);
  perigee_set_memory_limit(L, MEMORY_BYTES);

  running = L;
  set_alarm(milliseconds);
  if (luaL_loadbuffer(L, source, strlen(source), "=script") || lua_pcall(L, 0, 0, 0)) {
    /* Only a string is safe to show: converting another value could run the script's code. */
    const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error";
    printf("stopped: %s\n", strstr(message, "interrupted") ? "out of time" : message);
  }
  set_alarm(0);
  running = NULL;

  /* Closing runs the script's finalizers. With an interrupt in force, none can go on for ever. */
  perigee_interrupt(L);
  lua_close(L);
  return 0;
}

int main(void) {
  struct sigaction action = {.sa_handler = on_alarm};
  sigaction(SIGALRM, &action, NULL);

  enum { SHORT = 100, LONG = 60000 };
  return run_untrusted("print('hello', io, os, require)", LONG) ||
         run_untrusted("while true do pcall(function() while true do end end) end", SHORT) ||
         run_untrusted("return ('a'):rep(60):find(('a*'):rep(30) .. 'b')", SHORT) ||
         run_untrusted("local s = 'x' while true do s = s .. s end", LONG) ||
         run_untrusted("print(((loadstring or load)(string.dump(function() end))))", LONG);
}
