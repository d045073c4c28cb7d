/* The compiler as a guest: its switches, its pages, and processes that fork or refuse executable memory.
   contract-systems: glibc musl (see windows.c)
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: it makes a thousand states */
#include <errno.h>
#include <perigee.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum { STATES = 1000, MIB = 1 << 20 };

static const char define[] =
    "function spin(turns) local sum = 0 for i = 1, turns do sum = sum + i % 7 end return sum end "
    "function fresh(n) return (loadstring or load)("
    "  'local sum = 0 for i = 1, 3000 do sum = sum + i % ' .. n .. ' end return sum') end";

static int refuses_execution;
static long executable_requests, writable_and_executable;

/* The library finds this before libc's. */
int mprotect(void *start, size_t size, int protection) {
  if (protection & PROT_EXEC) {
    executable_requests++;
    writable_and_executable += (protection & PROT_WRITE) != 0;
    if (refuses_execution) return errno = EACCES, -1;
  }
  return syscall(SYS_mprotect, start, size, protection);
}

/* What was executable before there was a state. Under qemu, that is a page for returns from signals. */
static long foreign_bytes;

/* The executable bytes that belong to no file. */
static long code_bytes(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[4096], rights[5], name[2];
  unsigned long start, end;
  long total = 0;
  while (fgets(line, sizeof line, maps))
    if (sscanf(line, "%lx-%lx %4s %*s %*s %*s %1s", &start, &end, rights, name) == 3 && rights[2] == 'x')
      total += end - start;
  fclose(maps);
  return total - foreign_bytes;
}

static lua_State *with_functions(lua_State *L) {
  CHECK_LUA(L, define, "");
  return L;
}

static void spin(lua_State *L) { CHECK_LUA(L, "return spin(7000)", "21000"); }

static void the_switch_drops_code_and_lets_it_return(void) {
  lua_State *L = with_functions(open_state());
  for (int round = 0; round < 3; round++) {
    spin(L);
    CHECK(code_bytes() > 0);
    perigee_set_jit(L, 0);
    spin(L);
    CHECK_INT(code_bytes(), 0);
    perigee_set_jit(L, 1);
  }
  lua_close(L);
}

static int switch_off(lua_State *L) {
  perigee_set_jit(L, 0);
  return 0;
}

static void the_switch_works_from_inside_compiled_code(void) {
  lua_State *L = open_state();
  lua_register(L, "switch_off", switch_off);
  CHECK_LUA(L,
            "local actions, sum = {[5000] = switch_off}, 0 "
            "local function turn(i) (actions[i] or os.clock)() return 2 end "
            "for i = 1, 6000 do sum = sum + turn(i) end return sum",
            "12000");
  CHECK_INT(code_bytes(), 0);
  lua_close(L);
}

static void the_environment_overrules_the_switch(void) {
  setenv("PERIGEE_JIT", "0", 1);
  lua_State *L = with_functions(open_state());
  setenv("PERIGEE_JIT", "early", 1);
  perigee_set_jit(L, 1);
  spin(L);
  CHECK_INT(code_bytes(), 0);
  lua_close(L);
}

static void closing_returns_every_page(void) {
  static lua_State *states[STATES];
  for (int i = 0; i < STATES; i++) spin(states[i] = with_functions(open_state()));
  CHECK(code_bytes() >= STATES * 4096L);
  for (int i = 0; i < STATES; i++) spin(states[i]), lua_close(states[i]);
  CHECK_INT(code_bytes(), 0);
}

static void collecting_a_function_returns_its_pages(void) {
  lua_State *L = with_functions(open_state());
  CHECK_LUA(L, "kept = {} for n = 1, 200 do kept[n] = fresh(n) kept[n]() end", "");
  CHECK(code_bytes() >= 200 * 4096L);
  CHECK_LUA(L, "kept, fresh = nil collectgarbage() collectgarbage()", "");
  CHECK_INT(code_bytes(), 0);
  lua_close(L);
}

static void code_takes_at_most_a_quarter_of_the_limit(void) {
  lua_State *L = with_functions(open_state());
  perigee_set_memory_limit(L, 4 * MIB);
  CHECK_LUA(L, "kept = {} for n = 1, 1000 do kept[n] = fresh(n) kept[n]() end return kept[7]()", "8998");
  long before;
  for (int round = 0; round < 2; round++) {
    before = executable_requests;
    CHECK_LUA(L, "for _ = 1, 5 do for n = 1, 1000 do kept[n]() end end", "");
    CHECK(code_bytes() <= MIB);
  }
  CHECK(executable_requests - before < 50);
  lua_close(L);
}

static int set_limit(lua_State *L) {
  perigee_set_memory_limit(L, lua_tointeger(L, 1));
  return 0;
}

/* `own` need not be made, until an exit finds no memory for it. */
static void a_caught_refusal_loses_no_table(void) {
  lua_State *L = open_state();
  lua_register(L, "set_limit", set_limit);
  CHECK_LUA(L,
            "local list local function grow() list = {list, 1, 2, 3, 4, 5} end "
            "local function step(i) local own = {x = i} if not pcall(grow) then list = nil end return own.x end "
            "for round = 1, 20 do "
            "  set_limit(300000 + round * 40) "
            "  local ok, message = pcall(function() for i = 1, 10000 do step(i) end end) "
            "  list = nil set_limit(0) "
            "  assert(ok or message == 'not enough memory', message) "
            "end",
            "");
  lua_close(L);
}

static void a_function_that_keeps_leaving_settles(void) {
  lua_State *L = open_state();
  long before = executable_requests;
  CHECK_LUA(L,
            "function step() return 0 end "
            "local function run() local sum = 0 for _ = 1, 2000 do sum = sum + step() end return sum end "
            "local total = 0 "
            "for n = 1, 600 do step = (loadstring or load)('return 1') total = total + run() end return total",
            "1200000");
  /* Each new function may be compiled once, but not their caller with each. */
  CHECK(executable_requests - before < 600 + 30);
  lua_close(L);
}

static void the_allocator_sees_no_compiler(void) {
  size_t bytes[2];
  for (int is_on = 0; is_on < 2; is_on++) {
    Ledger ledger = {0};
    lua_State *L = with_functions(prepare(lua_newstate(ledger_alloc, &ledger)));
    perigee_set_jit(L, is_on);
    spin(L);
    lua_gc(L, LUA_GCCOLLECT, 0);
    bytes[is_on] = ledger.bytes;
    lua_close(L);
    CHECK(ledger_settled(&ledger));
  }
  CHECK_INT(bytes[1], bytes[0]);
}

static void parent_and_child_each_have_their_own_code(void) {
  lua_State *L = with_functions(open_state());
  spin(L);
  pid_t child = fork();
  spin(L);
  CHECK_LUA(L, child ? "return fresh(7)()" : "return fresh(2)()", child ? "8998" : "1500");
  if (!child) lua_close(L), _exit(failures);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK_INT(status, 0);
  spin(L);
  lua_close(L);
}

static void a_refusal_is_taken_once_and_in_silence(void) {
  lua_State *L = with_functions(open_state());
  spin(L);
  long before = executable_requests;
  refuses_execution = 1;
  CHECK_LUA(L, "for n = 1, 20 do fresh(n)() end return fresh(7)()", "8998");
  spin(L);
  refuses_execution = 0;
  CHECK_INT(executable_requests - before, 1);
  lua_close(L);
  CHECK_INT(code_bytes(), 0);
}

int main(void) {
  foreign_bytes = code_bytes();
  setenv("PERIGEE_JIT", "early", 1);
  the_switch_drops_code_and_lets_it_return();
  the_switch_works_from_inside_compiled_code();
  the_environment_overrules_the_switch();
  closing_returns_every_page();
  collecting_a_function_returns_its_pages();
  code_takes_at_most_a_quarter_of_the_limit();
  a_caught_refusal_loses_no_table();
  a_function_that_keeps_leaving_settles();
  the_allocator_sees_no_compiler();
  parent_and_child_each_have_their_own_code();
  a_refusal_is_taken_once_and_in_silence();
  CHECK_INT(writable_and_executable, 0);
  return finish();
}
