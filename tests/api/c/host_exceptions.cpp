// In the C flavour a host's exception passes through the library, as it does through Debian's: out
// of lua_call, and out of the panic function. Rust does not promise this, so it is pinned here.
// contract-abi: 5.5 5.4 5.3 5.2 5.1
// contract-flavour: c
#include <stdexcept>

#include "check.h"

namespace {

int throw_native(lua_State *) { throw std::runtime_error("native"); }

int throw_from_panic(lua_State *L) { throw std::runtime_error(lua_tostring(L, -1)); }

void check_throws(const char *source, const char *expected) {
  lua_State *L = open_state();
  lua_atpanic(L, throw_from_panic);
  lua_register(L, "throw_native", throw_native);
  try {
    load_source(L, source);
    lua_call(L, 0, 0);
    note("returned");
  } catch (const std::runtime_error &error) {
    note("%s", error.what());
  }
  CHECK_NOTES(expected);
  lua_close(L);
}

}  // namespace

int main() {
  check_throws("throw_native()", "native");
  check_throws("table.sort({1, 2}, throw_native)", "native");
  check_throws("return ('x'):gsub('.', setmetatable({}, {__index = throw_native}))", "native");
  check_throws("error('unprotected', 0)", "unprotected");
  // These loops are hot by then, so the exception passes through native code where there is a compiler.
  check_throws("local actions = {[20000] = throw_native} for i = 1, 20000 do (actions[i] or os.clock)() end", "native");
  check_throws(
      "local object = setmetatable({}, {__index = throw_native}) "
      "local function get(it) return it.x end "
      "for i = 1, 20000 do get(i < 20000 and {x = i} or object) end",
      "native");
  return finish();
}
