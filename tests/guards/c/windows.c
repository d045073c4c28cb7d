/* What Windows asks of a library: registers that a callee keeps, frames that its unwinder can pass, and pages
   that are never both writable and executable. Each is checked below code that is hot.
   contract-systems: windows
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <perigee.h>

#include "check.h"

/* It uses many registers of both kinds, and calls its argument once it is compiled. */
static const char hot_loop[] =
    "local visit = ... local actions = {[3000] = visit} "
    "local a, b, c, d, e, f, g, h, j, k, l = 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.5, 11.5 "
    "for i = 1, 3000 do "
    "  a, b, c, d, e, f, g, h, j, k, l = b + a, c - b, d / 2, e + i, f - c, g / 3, h + 1, j - e, k / 5, l + g, a / 7 "
    "  ;(actions[i] or os.clock)() "
    "end";

static void push_hot_loop(lua_State *L, lua_CFunction visit) {
  CHECK_INT(load_source(L, hot_loop), LUA_OK);
  lua_pushcfunction(L, visit);
}

static int succeed(lua_State *L) { return 0; }
static int fail(lua_State *L) { return luaL_error(L, "failed"); }
static int call_protected(lua_State *L) { return lua_pcall(L, 1, 0, 0); }

/* `count_lost_registers(L, call)` fills all that a callee must keep, and counts those that differ after the call.
   `call_with_handler(L, call)` is a frame with a structured handler, as `__finally` would make it. */
int count_lost_registers(lua_State *L, lua_CFunction call), call_with_handler(lua_State *L, lua_CFunction call);
__asm__(
    ".text; .seh_proc count_lost_registers; count_lost_registers:\n"
    ".irp r, rbx, rbp, rsi, rdi, r12, r13, r14, r15; push %\\r; .seh_pushreg %\\r; mov $77, %\\r; .endr\n"
    "sub $200, %rsp; .seh_stackalloc 200; .seh_endprologue\n"
    ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; movups %xmm\\n, 16 * \\n - 64(%rsp); pcmpeqb %xmm\\n, %xmm\\n; .endr\n"
    "call *%rdx; xor %eax, %eax\n"
    ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
    "pmovmskb %xmm\\n, %ecx; cmp $0xffff, %ecx; adc $0, %eax; movups 16 * \\n - 64(%rsp), %xmm\\n; .endr\n"
    "add $200, %rsp\n"
    ".irp r, r15, r14, r13, r12, rdi, rsi, rbp, rbx; sub $77, %\\r; neg %\\r; adc $0, %eax; pop %\\r; .endr\n"
    "ret; .seh_endproc\n"
    ".seh_proc call_with_handler; call_with_handler: .seh_handler on_unwind, @unwind\n"
    "sub $40, %rsp; .seh_stackalloc 40; .seh_endprologue\n"
    "call *%rdx; nop; add $40, %rsp; ret; .seh_endproc");

EXCEPTION_DISPOSITION on_unwind(EXCEPTION_RECORD *record, void *frame, CONTEXT *context, void *dispatcher) {
  note("unwound");
  return ExceptionContinueSearch;
}

static void registers_are_kept(lua_State *L) {
  push_hot_loop(L, succeed);
  CHECK_INT(count_lost_registers(L, call_protected), 0);
  push_hot_loop(L, fail);
  CHECK_INT(count_lost_registers(L, call_protected), 0);
  CHECK_STACK(L, "src:1: failed");
  lua_settop(L, 0);
}

static int call_failing_loop(lua_State *L) { return push_hot_loop(L, fail), lua_call(L, 1, 0), 0; }
static int guard_failing_loop(lua_State *L) { return call_with_handler(L, call_failing_loop); }

static void an_error_runs_the_handlers_that_it_passes(lua_State *L) {
  lua_register(L, "guard_failing_loop", guard_failing_loop);
  CHECK_LUA(L, "return pcall(guard_failing_loop)", "false, src:1: failed");
  CHECK_NOTES("unwound");
}

static void *outer_caller;

static int walk_stack(lua_State *L) {
  void *callers[60];
  for (int i = CaptureStackBackTrace(0, 60, callers, NULL); i-- > 0;)
    if (callers[i] == outer_caller) note("reached");
  return 0;
}

static __attribute__((noinline)) void a_stack_walk_reaches_the_host(lua_State *L) {
  outer_caller = __builtin_return_address(0);
  push_hot_loop(L, walk_stack);
  CHECK_INT(call_protected(L), LUA_OK);
  CHECK_NOTES("reached");
}

/* The bytes with these rights that belong to no file. */
static size_t private_bytes(DWORD rights) {
  MEMORY_BASIC_INFORMATION region;
  size_t total = 0;
  for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
    if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE && region.Protect == rights) total += region.RegionSize;
  return total;
}

int main(void) {
  size_t code = private_bytes(PAGE_EXECUTE_READ), writable_code = private_bytes(PAGE_EXECUTE_READWRITE);
  setenv("PERIGEE_JIT", "early", 1);
  for (int is_compiled = 0; is_compiled < 2; is_compiled++) {
    lua_State *L = open_state();
    perigee_set_jit(L, is_compiled);
    lua_gc(L, LUA_GCSTOP, 0);
    registers_are_kept(L);
    an_error_runs_the_handlers_that_it_passes(L);
    a_stack_walk_reaches_the_host(L);
    CHECK_INT(private_bytes(PAGE_EXECUTE_READ) > code, is_compiled);
    CHECK_INT(private_bytes(PAGE_EXECUTE_READWRITE), writable_code);
    lua_close(L);
    CHECK_INT(private_bytes(PAGE_EXECUTE_READ), code);
  }
  return finish();
}
