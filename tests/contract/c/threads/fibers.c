/* Fibers take turns on one state, each with a Lua thread of its own. They switch inside every kind
   of callback, so their calls overlap without nesting. Each pair of jobs runs side by side, and
   each job must give what it gives alone.
   contract-systems: glibc windows (musl has no fibers)
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "fiber.h"
#include "ledger.h"

static const struct Job {
  const char *source, *result;
} jobs[] = {
    {"switch() error('plain', 0)", "error: plain"},
    {"return pcall(function() switch() error('caught', 0) end)", "false, caught"},
    {"pcall(switch) switch() error('after', 0)", "error: after"},
    {"switch() raise('from C')", "error: from C"},
    {"return pcall(call, function() switch() raise('through C') end)", "false, through C"},
    {"call(function() pcall(switch) switch() error('below C', 0) end)", "error: below C"},
    {"return coroutine.wrap(function() switch() suspend('yielded from C') end)()", "yielded from C"},
    {"return load(function() switch() raise('in the reader') end) == nil", "true"},
    {"return xpcall(function() error('e', 0) end, function(e) switch() return e .. '!' end)", "false, e!"},
    {"return pcall(function() return setmetatable({}, {__index = function() switch() error('index', 0) end}).x end)",
     "false, index"},
    {"local f = coroutine.wrap(function() switch() coroutine.yield(1) switch() return 2 end) return f(), f()", "1, 2"},
    {"return coroutine.resume(coroutine.create(function() switch() error('died', 0) end))", "false, died"},
    {"local co co = coroutine.create(function() switch() return coroutine.running() == co, coroutine.status(co) end)"
     "return coroutine.resume(co)", "true, true, running"},
    {"local n = 0 return load(function() switch() n = n + 1 return ({'return \"lo', 'ad\" .. ', '\"ed\"'})[n] end)()",
     "loaded"},
    {"local n = 0 return (load(function() switch() n = n + 1 return ({'x = ', '= 1'})[n] end))", "nil"},
    {"return (('abc'):gsub('.', function(c) switch() return c:rep(2) end))", "aabbcc"},
    {"return ('%s-%s'):format('a', tostring(setmetatable({}, {__tostring = function() switch() return 'b' end})))", "a-b"},
    {"local t = {3, 1, 2} table.sort(t, function(a, b) switch() return a < b end) return table.concat(t)", "123"},
    {"return 'a' .. 'b' .. setmetatable({}, {__concat = function(s) switch() return s .. 'c' end})", "abc"},
    {"local n = 0 debug.sethook(function() switch() n = n + 1 end, 'l')\nlocal a\ndebug.sethook() return n", "2"},
    {"local kept = {'kept'} switch() collectgarbage() switch() return kept[1]", "kept"},
    /* Each fiber has the whole allowance of nested C calls. */
    {"local function down(n) if n == 0 then switch() return 'deep' end return (select(2, pcall(down, n - 1))) end "
     "return down(150)", "deep"},
#if LUA_VERSION_NUM >= 502
    {"local f = coroutine.wrap(function() return pcall(function() switch() coroutine.yield() switch() error('k', 0) end) end)"
     "f() return f()", "false, k"},
    {"return ('%s-%s'):format('a', setmetatable({}, {__tostring = function() switch() return 'c' end}))", "a-c"},
#endif
#if LUA_VERSION_NUM >= 504
    {"local x <close> = setmetatable({}, {__close = switch}) error('closed', 0)", "error: closed"},
#endif
};

static struct Fiber {
  Context context;
  lua_State *thread;
  const struct Job *job;
  int has_ended;
} fibers[2], *running;

static int switch_fiber(lua_State *L) { return leave_fiber(&running->context), 0; }

static int call_argument(lua_State *L) { return lua_call(L, 0, 0), 0; }
static int suspend(lua_State *L) { return lua_yield(L, 1); }

static void run_job(void) {
  CHECK_LUA(running->thread, running->job->source, running->job->result);
  running->has_ended = 1;
}

static void start(struct Fiber *fiber, const struct Job *job) {
  fiber->job = job, fiber->has_ended = 0;
  start_fiber(&fiber->context, run_job);
}

static void give_turn(struct Fiber *fiber) {
  running = fiber;
  if (!fiber->has_ended) enter_fiber(&fiber->context);
}

int main(void) {
  Ledger ledger = {0};
  lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
  const struct Job *end = jobs + sizeof jobs / sizeof *jobs;
  lua_register(L, "switch", switch_fiber);
  lua_register(L, "raise", lua_error);
  lua_register(L, "call", call_argument);
  lua_register(L, "suspend", suspend);
  fibers[0].thread = L, fibers[1].thread = lua_newthread(L);

  for (const struct Job *first = jobs; first < end; first++) {
    for (const struct Job *second = jobs; second < end; second++) {
      start(&fibers[0], first), start(&fibers[1], second);
      while (!fibers[0].has_ended || !fibers[1].has_ended) give_turn(&fibers[0]), give_turn(&fibers[1]);
    }
  }

  /* A fiber may be dropped in the middle of a call. Its stack goes, and the state carries on. */
  start(&fibers[1], &jobs[1]);
  give_turn(&fibers[1]);
  destroy_fiber(&fibers[1].context);
  lua_settop(L, 0);
  CHECK_LUA(L, "collectgarbage() error('own', 0)", "error: own");
  lua_close(L);
  CHECK(ledger_settled(&ledger));
  return finish();
}
