/* Fibers: glibc's contexts, or those of Windows. */
#include "check.h"

enum { STACK_BYTES = 1 << 20 };

#ifdef _WIN32

typedef struct {
  void *handle, (*body)(void);
} Context;
static void *scheduler;

static void leave_fiber(Context *context) { SwitchToFiber(scheduler); }
static void enter_fiber(Context *context) { SwitchToFiber(context->handle); }
static void CALLBACK run_fiber(void *context) { ((Context *)context)->body(), leave_fiber(context); }

static inline void destroy_fiber(Context *context) {
  if (context->handle) DeleteFiber(context->handle), context->handle = NULL;
}

static void start_fiber(Context *context, void (*body)(void)) {
  if (!scheduler) scheduler = ConvertThreadToFiber(NULL);
  destroy_fiber(context);
  context->body = body, context->handle = CreateFiber(STACK_BYTES, run_fiber, context);
}

#else

#include <ucontext.h>

typedef struct {
  ucontext_t registers;
  char stack[STACK_BYTES];
} Context;
static ucontext_t scheduler;

static void leave_fiber(Context *context) { swapcontext(&context->registers, &scheduler); }
static void enter_fiber(Context *context) { swapcontext(&scheduler, &context->registers); }
static inline void destroy_fiber(Context *context) { memset(context->stack, 0xDD, STACK_BYTES); }

static void start_fiber(Context *context, void (*body)(void)) {
  getcontext(&context->registers);
  context->registers.uc_stack = (stack_t){.ss_sp = context->stack, .ss_size = STACK_BYTES};
  context->registers.uc_link = &scheduler;
  makecontext(&context->registers, body, 0);
}

#endif
