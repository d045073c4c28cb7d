// Perigee: the whole API of Lua 5.2, for C++. Each header gives its functions C linkage.
extern "C" {
#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"
}
