/* A binary chunk with one to three bytes changed is refused with a reason, or runs safely.
   PERIGEE_DAMAGED_CHUNKS sets how many are tried, and PERIGEE_DAMAGE_SEED which ones.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: it runs thousands of programs */
#include <perigee.h>

#include "timer.h"

enum { MEMORY_LIMIT = 4 << 20, STEP_BUDGET = 5000, MICROSECONDS = 3000, CHUNKS_PER_STATE = 100 };

/* Between them these use every instruction. They are short, so that most damage is reached. */
static const char *const subjects[] = {
    "local a, b, s = 7, 2.5, '3' local t = {a + b, a - 1, a * b, a / 2, a % 3, a ^ b, -a, #s, not a, a .. s .. b}"
    " return a + 1.5, 2 * a, a - b, a % b, b ^ 2, a / b, a - 0.5, t[1], s + 1, 1e100",
    "local a, b, n = 1, 'x', 0 if a == 1 and b ~= 'y' or a < 3 then n = 1 elseif a >= n then n = 2 end"
    " local c, d = a > 0, nil while n <= 3 and a ~= b do n = n + 1 end repeat n = n - 1 until n < a or 0 >= n"
    " return c or d, d and c, a == n, true, false",
    "local t, sum = {1, 2, 3, x = 4, [5] = 6}, 0 for i = 1, #t do t[i] = t[i] + i end"
    " for f = 1, 0, -0.5 do sum = sum + f end for k, v in pairs(t) do sum = sum + v end"
    " for i, v in ipairs(t) do t[1], t.x = v, i end total = sum return total",
    "local fs, shared = {}, 0 for i = 1, 3 do local own = {i}"
    "  fs[i] = function(n) shared = shared + n return function() return own[1] + i + shared end end"
    "  if i == 2 then break end end collectgarbage('step') return fs[1](1)(), fs[2](2)()",
    "local function pass(...) return ... end local function count(a, ...) local x, y = ... return select('#', ...), {a, ...} end"
    " local function down(n) if n == 0 then return end return down(n - 1) end local function old(...) return arg end"
    " down(3) old(1, 2) return count(pass(1, nil, 3)), pass(pass(), ...)",
    "local mt = {} for _, e in ipairs{'add', 'lt', 'le', 'eq', 'concat', 'unm', 'call', 'newindex'} do"
    "  mt['__' .. e] = function(a, b) return b end end mt.__index = {m = function(self, x) return x end}"
    " local o, p = setmetatable({}, mt), setmetatable({}, mt) o.y = 1 return o:m(o + 1), o < p, o <= p, o == p, o .. 'a', -o, o(1)",
    "local co = coroutine.wrap(function(a) local up = {} local function get() return up end"
    "  for i = 1, 2 do up[i] = coroutine.yield(get, ('x'):rep(i)) end error(up) end)"
    " local get = co(1) co(2) local ok = pcall(co, 3) collectgarbage() return get()[1], ok, xpcall(error, tostring)",
#if LUA_VERSION_NUM >= 502
    "local a, b = 5, 3 ::again:: do local c = a a = a - 1 local function f() return c end if f() > 3 then goto again end end"
    SINCE_5_3(" return a & b, a | 1, a ~ b, ~a, a << b, a >> 1, 1 << a, a // b, a // 2, a & 6, a ~ 9, a | b, a >> b",
              " local _ENV = {x = a} y = x return function() return y end"),
#endif
#if LUA_VERSION_NUM >= 504
    "local log = {} local function guard() return setmetatable({}, {__close = function(_, e) log[#log + 1] = e end}) end"
    " local function f(...) local a <close>, b = guard() for k in next, {1}, nil, guard() do local c <close> = guard() return k, ... end end"
    " do local d <close> = guard() f(1) end return pcall(function() local e <close> = guard() error('x') end)",
#endif
#if LUA_VERSION_NUM >= 505
    "global<const> * ; _ENV.fresh = nil global fresh = 1"
    " local function view(a, ...rest) return rest[a], rest.n, rest[9], ... end"
    " local function keep(...rest) rest[1], rest.n = 'x', 2 return function() return rest end, ... end"
    " return view(1, 2, 3), keep(4), keep()",
#endif
};

/* Damaged code may call any global, so none may reach outside the state. */
static const char *const confine =
    "io, os, debug, package, require, module, dofile, loadfile, print, warn = nil";

static lua_State *volatile state;
static uint64_t random_state;

static size_t random_below(size_t limit) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (random_state >> 33) % limit;
}

static long setting(const char *name, long otherwise) {
  return getenv(name) ? atol(getenv(name)) : otherwise;
}

typedef struct {
  size_t size;
  char bytes[4096];
} Chunk;

static int append(lua_State *L, const void *piece, size_t size, void *data) {
  Chunk *chunk = data;
  if (size > sizeof chunk->bytes - chunk->size) return 1;
  if (size) memcpy(chunk->bytes + chunk->size, piece, size);
  chunk->size += size;
  return 0;
}

static void out_of_time(int signal) { perigee_interrupt(state); }

/* Looks at the frame as a debugger would, which trusts the chunk's debug information. */
static void on_step(lua_State *L, lua_Debug *frame) {
  if (frame->event == LUA_HOOKCOUNT) perigee_interrupt(L);
  lua_getinfo(L, "nSlu", frame);
  for (int local = 1; lua_getlocal(L, frame, local); local++) lua_pop(L, 1);
}

static void renew_state(void) {
  if (state) perigee_interrupt(state), lua_close(state);
  state = luaL_newstate();
  luaL_openlibs(state);
  CHECK_LUA(state, confine, "");
  perigee_set_memory_limit(state, MEMORY_LIMIT);
}

/* Runs the function on the stack. Hooked code takes other paths in the VM, so only some is. */
static int run(int is_hooked) {
  if (is_hooked) lua_sethook(state, on_step, LUA_MASKCALL | LUA_MASKLINE | LUA_MASKCOUNT, STEP_BUDGET);
  lua_pushinteger(state, 1);
  set_timer(out_of_time, MICROSECONDS);
  int status = lua_pcall(state, 1, LUA_MULTRET, 0);
  set_timer(out_of_time, 0);
  lua_sethook(state, NULL, 0, 0);
  perigee_clear_interrupt(state);
  return status;
}

int main(void) {
  enum { ORIGINALS = 2 * sizeof subjects / sizeof *subjects };
  static Chunk originals[ORIGINALS];
  random_state = setting("PERIGEE_DAMAGE_SEED", 1);
  renew_state();
  for (int i = 0; i < ORIGINALS; i++) {
    CHECK_INT(load_source(state, subjects[i / 2]), LUA_OK);
    CHECK_INT(lua_dump(state, append, &originals[i], i % 2), 0);
    CHECK_INT(lua_pcall(state, 0, 0, 0), LUA_OK);
  }

  long count = setting("PERIGEE_DAMAGED_CHUNKS", 20000), refused = 0, finished = 0;
  for (long i = 0; i < count; i++) {
    if (i % CHUNKS_PER_STATE == 0) renew_state();
    /* A chunk that is loaded in place must outlast its functions, and so its state. */
    static Chunk images[CHUNKS_PER_STATE];
    Chunk *image = &images[i % CHUNKS_PER_STATE], chunk = originals[random_below(ORIGINALS)];
    for (size_t changes = 1 + random_below(3); changes > 0; changes--) {
      /* With its first byte changed it would be read as source. */
      char *byte = &chunk.bytes[1 + random_below(chunk.size - 1)];
      *byte ^= random_below(2) ? 1u << random_below(8) : 1 + random_below(255);
    }
    *image = chunk;
    if (SINCE_5_5(luaL_loadbufferx(state, image->bytes, image->size, "=damaged", i % 2 ? "B" : NULL),
                  luaL_loadbuffer(state, image->bytes, image->size, "=damaged")) == LUA_OK) {
      chunk.size = 0;
      lua_dump(state, append, &chunk, 0);
      finished += run(random_below(4) == 0) == LUA_OK;
    } else {
      CHECK(lua_isstring(state, -1));
      refused++;
    }
    lua_settop(state, 0);
  }
  perigee_interrupt(state);
  lua_close(state);
  printf("%ld chunks: %ld refused, %ld ran to their end, %ld raised an error\n", count, refused, finished,
         count - refused - finished);
  CHECK(refused > count / 10 && finished > count / 100);
  return finish();
}
