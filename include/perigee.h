/* Perigee's additions to the Lua API. cbindgen writes this file from src/capi/perigee.rs. */

#ifndef perigee_h
#define perigee_h

#include <lua.h>

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/*
 Makes the running lua_pcall or lua_resume, and every later one, fail with an "interrupted" error
 until perigee_clear_interrupt. It covers every coroutine of the state, and no script can catch it
 for good. Call it from any OS thread, or from a signal handler, while the state is open.
 A message handler in C runs once where it strikes, and so can tell which line hung.
 */
void perigee_interrupt(lua_State *L);

/*
 Lets the state run scripts again.
 */
void perigee_clear_interrupt(lua_State *L);

/*
 An allocation that would take the state past `bytes` runs a full collection, and fails with
 LUA_ERRMEM if that is not enough. 0 means no limit.
 */
void perigee_set_memory_limit(lua_State *L, size_t bytes);

/*
 With 0, every way of loading refuses binary chunks, whatever mode it asks for.
 */
void perigee_allow_binary_chunks(lua_State *L, int allow);

/*
 With 0, the state drops its native code and only interprets. With any other value it compiles
 again, unless PERIGEE_JIT=0 is in the environment, the build has no compiler, or the system
 refuses.
 */
void perigee_set_jit(lua_State *L, int on);

/*
 Lets a state with the host's own allocator carve small blocks from pages of about 8 KB, which is
 faster. The allocator then sees those pages, and no longer each object. It lasts for the life of the
 state, through lua_setallocf too. PERIGEE_PAGES=0 in the environment overrules it.
 */
void perigee_use_pages(lua_State *L);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* perigee_h */
