/* What the C and C++ versions of the gate share with mod.rs, which describes it. */
#ifndef PERIGEE_GATE_H
#define PERIGEE_GATE_H

enum perigee_passage { PERIGEE_RETURNED, PERIGEE_JUMPED, PERIGEE_FOREIGN_EXCEPTION };

struct perigee_gates {
  void *innermost;
};

struct perigee_exception {
  void *kept;
  void (*release)(struct perigee_exception *exception);
};

#pragma GCC visibility push(hidden)

enum perigee_passage perigee_gate_enter(void *argument, void (*body)(void *), struct perigee_gates *gates,
                                        struct perigee_exception *exception);

__attribute__((noreturn)) void perigee_gate_jump(struct perigee_gates *gates,
                                                 struct perigee_exception *exception, unsigned char *status);

#pragma GCC visibility pop

#endif
