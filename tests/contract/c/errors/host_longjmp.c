/* Hosts with an error mechanism of their own, as PostgreSQL and R have, longjmp out of lua_call.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include "leaving_a_call.h"

static jmp_buf caller;

static int leave(lua_State *L) { longjmp(caller, 1); }

static int call_and_catch(lua_State *L) {
  if (setjmp(caller)) return 1;
  lua_call(L, 0, 0);
  return 0;
}
