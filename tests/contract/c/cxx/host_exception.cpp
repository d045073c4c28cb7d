// A host's exception leaves lua_call, and the host catches it before any protected call does.
// contract-abi: 5.5 5.4 5.3 5.2 5.1
#include "leaving_a_call.h"

struct Failure {};

static int leave(lua_State *L) { throw Failure(); }

static int call_and_catch(lua_State *L) {
  try {
    lua_call(L, 0, 0);
  } catch (const Failure &) {
    return 1;
  }
  return 0;
}
