/* The gate for any system and processor. It is C because Rust cannot call a function that returns twice. */
#define _XOPEN_SOURCE 600
#include <setjmp.h>

#include "gate.h"

#ifdef _WIN32
/* This pair unwinds, as it does in the reference, so the host's structured handlers run. */
#define MARK setjmp
#define JUMP longjmp
#define REPLACEABLE
#else
/* This pair leaves the signal mask alone, and AddressSanitizer intercepts it. */
#define MARK _setjmp
#define JUMP _longjmp
#define REPLACEABLE __attribute__((weak))
#endif

REPLACEABLE enum perigee_passage
perigee_gate_enter(void *argument, void (*body)(void *), struct perigee_gates *gates,
                   struct perigee_exception *exception) {
  jmp_buf landing;
  (void)exception;
  if (MARK(landing)) return PERIGEE_JUMPED;
  gates->innermost = &landing;
  body(argument);
  return PERIGEE_RETURNED;
}

REPLACEABLE void perigee_gate_jump(struct perigee_gates *gates, struct perigee_exception *exception,
                                   unsigned char *status) {
  (void)exception, (void)status;
  JUMP(*(jmp_buf *)gates->innermost, 1);
}
