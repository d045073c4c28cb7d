// The gate of the C++ flavour: a jump is an exception, so the host's destructors run.
//
// The exception passes through Rust frames by their unwind tables. They have no landing pads,
// since the library is built with `panic = "abort"` and calls out through plain `extern "C"`.
#include <exception>
#include <new>

extern "C" {
#include "gate.h"
}

// Lua's errors are thrown as pointers to a type of this name, which some hosts look for.
struct lua_longjmp {};

namespace {

using Kept = std::exception_ptr;
static_assert(sizeof(Kept) == sizeof(void *), "an exception must fit in perigee_gates");

Kept &kept(perigee_gates *gates) { return *reinterpret_cast<Kept *>(&gates->exception); }

void release(perigee_gates *gates) { kept(gates).~Kept(); }

perigee_passage keep_current_exception(perigee_gates *gates) {
  if (gates->release) release(gates);
  new (&gates->exception) Kept(std::current_exception());
  gates->release = release;
  return PERIGEE_FOREIGN_EXCEPTION;
}

}  // namespace

perigee_passage perigee_gate_enter(void *argument, void (*body)(void *), perigee_gates *gates) {
  gates->innermost = gates;  // The unwinder finds the landing point; this only marks it open.
  try {
    body(argument);
    return PERIGEE_RETURNED;
  } catch (lua_longjmp *thrown) {
    // Another state's error is as foreign as a host's exception.
    if (thrown == reinterpret_cast<lua_longjmp *>(gates)) return PERIGEE_JUMPED;
    return keep_current_exception(gates);
  } catch (...) {
    return keep_current_exception(gates);
  }
}

void perigee_gate_jump(perigee_gates *gates) {
  // Another language's exception leaves nothing to keep.
  if (gates->release && kept(gates)) std::rethrow_exception(kept(gates));
  throw reinterpret_cast<lua_longjmp *>(gates);
}
