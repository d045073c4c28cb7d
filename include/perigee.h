/* Perigee's additions to the Lua API. cbindgen writes this file from src/capi/perigee.rs. */

#ifndef perigee_h
#define perigee_h

#include <lua.h>

void perigee_interrupt(lua_State *L);
void perigee_clear_interrupt(lua_State *L);
void perigee_set_memory_limit(lua_State *L, size_t bytes);
void perigee_allow_binary_chunks(lua_State *L, int allow);

#endif
