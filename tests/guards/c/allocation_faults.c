/* For every N, refuses the Nth allocation of each job: that one alone, the retry after the emergency
   collection too, and all from then on. The job gives its right answer or reports a lack of memory,
   the state then does the same job properly, and lua_close gives back every byte.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: it runs thousands of states */
#include <limits.h>

#include "ledger.h"

/* Scripts pass on a memory error that a library function returns, or that they catch. */
static const char helpers[] =
    "load_text, unpack = loadstring or load, unpack or table.unpack\n"
    "function sure(ok, ...) if not ok then error((...), 0) end return ok, ... end\n"
    "function caught(ok, message)\n"
    "  if tostring(message):find('not enough memory') then error(message, 0) end return message\n"
    "end\n"
    "function finalized(action)\n"
    "  if not newproxy then return setmetatable({}, {__gc = action}) end\n"
    "  local proxy = newproxy(true) getmetatable(proxy).__gc = action return proxy\n"
    "end\n"
    "sample = [==[local t <> = {1, 2.5, 'three', [[long]], x = {y = {}}, ['a\\tb'] = true}\n"
    "  local function outer(a, ...) local b = select('#', ...)\n"
    "    return function(c) a = a + 1 return a + b + c end end\n"
    "  for i = 1, 3 do for k, v in ipairs(t) do if k > 2 or not v then break end end end\n"
    "  while #t < 6 do t[#t + 1] = 'a string constant that is longer than the short ones are' end\n"
    "  repeat local z = t.x.y until z and outer\n"
    "  function t.x:method() return self end\n"
    "  return outer(1, 2, 3)(4) .. #t]==]\n"
    "sample = sample:gsub('<>', _VERSION >= 'Lua 5.4' and '<const>' or '')";

static int use_values(lua_State *L);
static int use_buffers(lua_State *L);
static int use_threads(lua_State *L);
static int open_libraries(lua_State *L);

#if LUA_VERSION_NUM >= 505
/* The texts are the ledger's, so it shows one that is released twice or never. */
static void push_external(lua_State *L, const char *text, size_t length) {
  void *ledger;
  lua_getallocf(L, &ledger);
  char *copy = ledger_alloc(ledger, NULL, 0, length + 1);
  if (!copy) luaL_error(L, "not enough memory");
  lua_pushexternalstring(L, memcpy(copy, text, length + 1), length, ledger_alloc, ledger);
}

static int use_external_strings(lua_State *L) {
  lua_newtable(L);
  for (int i = 0; i < 10; i++) {
    push_external(L, &helpers[sizeof helpers - 1 - i * 9], i * 9);
    push_external(L, "key", 3);
    lua_settable(L, 1);
  }
  lua_getfield(L, 1, "");
  return 1;
}

static int load_in_place(lua_State *L) {
  static _Alignas(16) char image[4096];
  size_t size = lua_rawlen(L, 1);
  memcpy(image, lua_tostring(L, 1), size);
  return luaL_loadbufferx(L, image, size, "=image", "B") ? lua_error(L) : 1;
}
#endif

static const struct Job {
  const char *name, *answer, *script;
  lua_CFunction function;
} jobs[] = {
    {"compiler", "86", "return sure(load_text(sample))()"},
    {"many constants", "300",
     "local parts = {} for i = 1, 100 do parts[i] = ('%d.5, \"s%d\", g%d or 1'):format(i, i, i) end\n"
     "return #sure(load_text('return {' .. table.concat(parts, ',') .. '}'))()"},
    {"syntax error", "text:1:", "return caught(load_text('local a = {1, \"x\", f(}', '=text')):sub(1, 7)"},
    {"reader", "86",
     "local at = 0 return sure(load(function() at = at + 9 return sample:sub(at - 8, at) end))()"},
    {"dump and load", "86", "return sure(load_text(string.dump(sure(load_text(sample)))))()"},
    {"stripped dump", "86", "return sure(load_text(string.dump(sure(load_text(sample)), true)))()"},
    {"tables", "70 40",
     "local t, n = {}, 0 for i = 1, 40 do t[i] = {x = i, y = i, i} end\n"
     "for i = 1, 30 do t['k' .. i], t[i + 0.5] = i, i t[i + 0.5] = nil end\n"
     "for _ in pairs(t) do n = n + 1 end return n .. ' ' .. #t"},
    {"calls", "300 60",
     "local function deep(n) if n == 0 then return 0 end local up = n\n"
     "  return 1 + deep(n - 1), n % 50 == 0 and function() return up end end\n"
     "local function wide(n, ...) if n == 0 then return #{...} end return wide(n - 1, n, ...) end\n"
     "return deep(300) .. ' ' .. wide(60)"},
    {"metamethods", "k1ab2c",
     "local t = setmetatable({}, {__index = function(_, k) return k .. 1 end, __call = function(_, a) return {a} end,\n"
     "  __concat = function(_, b) return 'a' .. b end, __newindex = function(t, k, v) rawset(t, k, {v}) end})\n"
     "t.x = 'c' return t.k .. (t .. 'b' .. t(2)[1]) .. t.x[1]"},
    {"errors", "true",
     "local first = caught(pcall(function() local t = {} return t.x.y end))\n"
     "local second = caught(pcall(string.rep))\n"
     "local third = caught(xpcall(function() error(first) end, function(m) return m .. '!' end))\n"
     "return tostring(#first > 9 and #second > 9 and third:sub(-1) == '!')"},
    {"base", "12 1.5 3 255",
     "return tostring(12) .. ' ' .. tonumber('1.5') .. ' ' .. select('#', unpack({1, 2, 3})) .. ' '\n"
     "  .. tonumber('ff', 16) .. tostring({}):sub(1, 0)"},
    {"string", "30130",
     "local s = ('ab '):rep(3000) local n = 0 for a, b in s:sub(1, 30):gmatch('(%a)(%a+ )') do n = n + #(a .. b) end\n"
     "return n + #s:upper():reverse():lower() + #s:gsub('a', '%0%0') + #s:gsub('b', {b = 1}, 5)\n"
     "  + #('%5s %q %.3f %d'):format('x', 'a\\n', 1.5, 7) + #s:sub(1, 60):gsub('%a+', string.upper)\n"
     "  + #string.char(s:byte(1, 14)) + #s:match('(b a)()') + select('#', s:find('(a)(b)', 5))"},
    {"table", "61 9",
     "local t = {} for i = 1, 30 do table.insert(t, 1, i * 7 % 31) end\n"
     "table.sort(t, function(a, b) return a .. '' > b .. '' end) table.insert(t, 5)\n"
     "return #table.concat(t) + 9 .. ' ' .. table.remove(t, 1)"},
    {"math and os", "1970 3 true",
     "math.randomseed(1) os.setlocale('C') os.getenv('PATH')\n"
     "return os.date('!%Y', 0) .. ' ' .. math.floor('3.5') .. ' ' .. tostring(os.time(os.date('*t', 1e6)) == 1e6)"},
    {"io", "first 12 9000 3",
     "local file = sure(io.open('data', 'w')) file:write('first\\n', 12, ' ', ('x'):rep(9000), '\\nlast') file:close()\n"
     "file = sure(io.open('data')) local line, number, _, long = file:read('*l', '*n', 1, '*l') file:read('*a')\n"
     "file:close() local n = 0 for _ in io.lines('data') do n = n + 1 end caught(io.open('absent'))\n"
     "io.tmpfile():close() return line .. ' ' .. number .. ' ' .. #long .. ' ' .. n"},
    {"package", "86 86",
     "local file = sure(io.open('found.lua', 'w')) file:write(sample) file:close()\n"
     "package.path, package.loaded.found = './?.x;./?.lua', nil caught(pcall(require, 'absent.module'))\n"
     "return require('found') .. ' ' .. dofile('found.lua')"},
    {"debug", "true",
     "local lines = {} debug.sethook(function(_, line) lines[#lines + 1] = {line} end, 'crl')\n"
     "local ok, text = pcall(function() return debug.traceback('here'), debug.getinfo(1, 'SlnufL') end)\n"
     "debug.sethook() sure(ok, text) return tostring(#lines > 0 and #text > 20 and debug.getlocal(1, 1) == 'lines')"},
    {"coroutines", "1a2a3a dead",
     "local function deep(n) if n > 0 then return (deep(n - 1)) end return coroutine.yield({}) end\n"
     "local inner = coroutine.wrap(function(...) for i = 1, 3 do coroutine.yield(i .. 'a', ...) end end)\n"
     "local outer = coroutine.create(function(...) deep(40) return inner(...) .. inner() .. inner() end)\n"
     "sure(coroutine.resume(outer, ('x'):rep(50):byte(1, -1))) local _, text = sure(coroutine.resume(outer))\n"
     "caught(coroutine.resume(outer)) caught(coroutine.resume(coroutine.create(function() return {} + 1 end)))\n"
     "return text .. ' ' .. coroutine.status(outer)"},
    {"collector", "1",
     "local weak, key = setmetatable({}, {__mode = 'k'}), {} weak[key] = {}\n"
     "for i = 1, 20 do weak[{}] = i finalized(type) end collectgarbage() collectgarbage('step')\n"
     "return #weak[key] + 1"},
#if LUA_VERSION_NUM >= 503
    {"goto, pack and utf8", "9012 3 20",
     "sure(load('for i = 1, 2 do goto a; ::b:: do goto c end ::a:: goto b; ::c:: end return \"\\\\u{20AC}\"'))()\n"
     "local packed = string.pack('i4zs2', 1, 'zero!', ('x'):rep(9000)) string.unpack('i4zs2', packed)\n"
     "local text = utf8.char(72, 228, 8364) for _ in utf8.codes(text) do end\n"
     "return #packed .. ' ' .. table.pack(utf8.codepoint(text, 1, -1)).n .. ' '\n"
     "  .. #table.move({text:rep(4):byte(1, 20)}, 1, 20, 1, {})"},
#endif
#if LUA_VERSION_NUM == 502
    {"goto and bit32", "3 6",
     "sure(load('for i = 1, 2 do goto a; ::b:: do goto c end ::a:: goto b; ::c:: end return \"\\\\x41\\\\z \"'))()\n"
     "local _ENV = {pack = table.pack, band = bit32.band} return pack(1, 2, 3).n .. ' ' .. band('7', 14)"},
#endif
#if LUA_VERSION_NUM >= 502
    {"yields across calls", "k!",
     "local t = setmetatable({}, {__index = function(_, k) return coroutine.yield(k) .. '!' end})\n"
     "local co = coroutine.wrap(function() return caught(pcall(function() error(t.k, 0) end)) end) return co(co())"},
#endif
#if LUA_VERSION_NUM == 502
    {"modules", "1",
     "package.loaded.made = nil sure(load('module(..., package.seeall) x = 1'))('made') return made.x"},
#elif LUA_VERSION_NUM == 501
    {"environments", "1",
     "package.loaded.made = nil setfenv(function() module('made', package.seeall) x = 1 end, {module = module,\n"
     "  package = package})() return made.x"},
#endif
#if LUA_VERSION_NUM >= 504
    {"closing", "cba",
     "local log = ''\n"
     "local function closer(name) return setmetatable({}, {__close = function() log = log .. name end}) end\n"
     "local co = coroutine.create(function() local c <close> = closer('c') coroutine.yield() end)\n"
     "sure(coroutine.resume(co)) sure(coroutine.close(co))\n"
     "caught(pcall(function() local a <close> = closer('a') for _ in next, {1}, nil, closer('b') do error('x') end end))\n"
     "return log"},
    {"generations", "200",
     "collectgarbage('generational') local old = {} collectgarbage()\n"
     "for i = 1, 200 do old[i] = {} if i % 50 == 0 then collectgarbage('step') end end return #old"},
#endif
#if LUA_VERSION_NUM >= 505
    {"declarations and named varargs", "3 b 0.33333333333333331",
     "declared, made = nil return sure(load[[global<const> *; global declared = table.create(40, 9)\n"
     "  global function made(...rest) rest[1] = 'b' return rest, ... end\n"
     "  local function count(...rest) return rest.n end\n"
     "  return count(1, 2, 3) .. ' ' .. select(2, made('a', 2)) .. ' ' .. 1 / 3]])()"},
    {"external strings", "key", NULL, use_external_strings},
    {"chunks in place", "86", "return load_in_place(string.dump(sure(load_text(sample))))()"},
#endif
    {"API values", "7-x-1.5 a+b", NULL, use_values},
    {"API buffers", "60003", NULL, use_buffers},
    {"API threads", "yielded1", NULL, use_threads},
    {"opening libraries", "opened", NULL, open_libraries},
};

static int use_values(lua_State *L) {
  lua_createtable(L, 4, 4);
  for (int i = 1; i <= 20; i++) {
    lua_pushfstring(L, "key %d", i);
    lua_newuserdatauv(L, 10 * i, 2);
    luaL_newmetatable(L, "Thing");
    lua_setmetatable(L, -2);
    lua_pushcclosure(L, use_values, 1);
    lua_pushvalue(L, -1);
    lua_rawseti(L, 1, i);
    lua_settable(L, 1);
    lua_pushinteger(L, i);
    lua_tostring(L, -1);
    luaL_ref(L, 1);
  }
  lua_pushnil(L);
  lua_setfield(L, 1, "a new name");
  lua_getfield(L, 1, "another new name");
  lua_getglobal(L, "a new global");
  luaL_where(L, 0);
  lua_pushfstring(L, "%d-%s-%f", 7, "x", 1.5);
  lua_pushliteral(L, " ");
  luaL_gsub(L, "a.b", ".", "+");
  lua_concat(L, 3);
  return 1;
}

static int use_buffers(lua_State *L) {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (int i = 0; i < 20000; i++) luaL_addstring(&buffer, "abc");
  lua_pushinteger(L, 123);
  luaL_addvalue(&buffer);
  luaL_pushresult(&buffer);
  lua_pushinteger(L, lua_rawlen(L, -1));
  return 1;
}

static int yield_text(lua_State *L) {
  lua_pushfstring(L, "%sed", "yield");
  return lua_yield(L, 1);
}

static int use_threads(lua_State *L) {
  lua_State *thread = lua_newthread(L);
  int results, status = load_source(thread, "return (...)() .. 1");
  lua_pushcfunction(L, yield_text);
  if (status == LUA_OK) {
    lua_xmove(L, thread, 1);
    status = lua_resume(thread, L, 1, &results);
  }
  if (status == LUA_YIELD) status = lua_resume(thread, L, 1, &results);
  CHECK(status == LUA_OK || status == LUA_ERRMEM);
  lua_xmove(thread, L, 1);
  if (status == LUA_OK && !lua_checkstack(L, 5000)) return luaL_error(L, "not enough memory");
  return status == LUA_OK ? 1 : lua_error(L);
}

static int open_libraries(lua_State *L) {
  luaL_openlibs(L);
  lua_pushliteral(L, "opened");
  return 1;
}

/* Runs the job, which is at the bottom of the stack, and says whether it gave its answer. */
static int run(lua_State *L, const struct Job *job) {
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  int status = lua_pcall(L, 0, 1, 0);
  const char *text = describe(L, 2);
  if (status == LUA_OK) CHECK_STR(text, job->answer);
  else if (status == LUA_ERRMEM) CHECK_STR(text, "not enough memory");
  /* It was passed on by a script, by require, or by a function that could not grow its stack. */
  else if (status != LUA_ERRRUN || !(strstr(text, "not enough memory") || strstr(text, "too many") ||
                                      strstr(text, "stack overflow") || strstr(text, "string slice too long")))
    CHECK_STR(text, "a memory error");
  return status == LUA_OK;
}

/* Refuses `count` requests, from the job's `first` on. Says whether it made that many. */
static int attempt(const struct Job *job, long first, long count) {
  Ledger ledger = {0};
  lua_State *L = lua_newstate(ledger_alloc, &ledger);
  if (job->script) {
    luaL_openlibs(L);
    CHECK_LUA(L, helpers, "");
#if LUA_VERSION_NUM >= 505
    lua_register(L, "load_in_place", load_in_place);
#endif
    CHECK_INT(load_source(L, job->script), LUA_OK);
  } else {
    lua_pushcfunction(L, job->function);
  }
  ledger.fail_from = ledger.requests + first;
  ledger.fail_to = ledger.fail_from + count - 1;
  int has_succeeded = run(L, job), was_refused = ledger.refused > 0;
  CHECK(has_succeeded || was_refused);
  /* The collector does not count the text of an external string, which a large buffer becomes. */
  CHECK(SINCE_5_5(gc_bytes(L) <= ledger.bytes, gc_bytes(L) == ledger.bytes));
  if (first % 4) { /* Otherwise it is closed while still starved. */
    ledger.fail_to = 0;
    lua_sethook(L, NULL, 0, 0);
    lua_gc(L, LUA_GCCOLLECT, 0);
    CHECK(run(L, job));
  }
  lua_close(L);
  CHECK(ledger_settled(&ledger));
  if (failures) fprintf(stderr, "in '%s', refusing %ld requests from number %ld\n", job->name, count, first);
  return was_refused && !failures;
}

static int attempt_new_state(long first) {
  Ledger ledger = {.fail_from = first, .fail_to = LONG_MAX};
  lua_State *L = lua_newstate(ledger_alloc, &ledger);
  if (L) lua_close(L);
  CHECK(ledger_settled(&ledger));
  return !L;
}

#ifdef __GLIBC__
/* A state from luaL_newstate takes pages from malloc, so these stand in for the C library's own. */
void *__libc_malloc(size_t size), *__libc_realloc(void *block, size_t size), __libc_free(void *block);
static long system_blocks, system_requests_left = -1;

static int is_system_starved(void) {
  if (system_requests_left <= 0) return system_requests_left == 0;
  system_requests_left--;
  return 0;
}

void *malloc(size_t size) { return is_system_starved() ? NULL : (system_blocks++, __libc_malloc(size)); }

void *realloc(void *block, size_t size) {
  return !block ? malloc(size) : is_system_starved() ? NULL : __libc_realloc(block, size);
}

void free(void *block) { system_blocks -= block != NULL, __libc_free(block); }

static int attempt_with_pages(long first) {
  static const struct Job job = {"pages", "3000",
                                 "local t = {} for i = 1, 3000 do t[i] = {i .. 'x', function() return i end} end return #t"};
  long blocks_before = system_blocks;
  lua_State *L = luaL_newstate();
  CHECK_INT(load_source(L, job.script), LUA_OK);
  /* The first blocks of each size are not in pages. */
  CHECK_LUA(L, "kept = {} for i = 1, 300 do kept[i] = {i .. 'x', function() return i end} end", "");
  system_requests_left = first - 1;
  int has_succeeded = run(L, &job);
  system_requests_left = -1;
  CHECK(run(L, &job));
  lua_close(L);
  CHECK_INT(system_blocks, blocks_before);
  return !has_succeeded && !failures;
}
#endif

int main(void) {
  static const long counts[] = {1, 2, INT_MAX};
  long faults = 0;
  while (attempt_new_state(faults + 1)) faults++;
#ifdef __GLIBC__
  /* Where valgrind has taken over malloc, the first attempt succeeds. */
  for (long first = 1; attempt_with_pages(first); first++) faults++;
#endif
  int failed_jobs = failures;
  for (size_t job = 0; job < sizeof jobs / sizeof *jobs; job++) {
    long before = faults;
    failures = 0;
    for (int kind = 0; kind < 3 && !failures; kind++)
      for (long first = 1; attempt(&jobs[job], first, counts[kind]); first++) faults++;
    CHECK(faults > before);
    failed_jobs += failures > 0;
  }
  failures = failed_jobs;
  printf("%ld faults injected\n", faults);
  return finish();
}
