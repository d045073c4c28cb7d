/* Instructions jump to one another. If the compiler made a call of any such jump, the native stack
   would grow as a loop runs, so a C function must find itself at the same depth in every turn.
   contract-abi: 5.5 5.4 5.3 5.2 5.1 */
#include <perigee.h>

#include "check.h"

static int native_depth(lua_State *L) {
  lua_pushnumber(L, (lua_Number)(size_t)__builtin_frame_address(0));
  return 1;
}

static const char *const program =
    "local class = {} class.__index = class function class:get() return self.x end\n"
    "for _, event in ipairs{'add', 'mod', 'unm', 'lt', 'le', 'eq', 'concat', 'call', 'newindex'} do\n"
    "  class['__' .. event] = function(a, b) return b end\n"
    "end\n"
    "local function pass(...) return ... end\n"
    "local function tail(n) if n > 0 then return tail(n - 1) end end\n"
    "local function upto(limit, n) if n < limit then return n + 1 end end\n"
    "local function turn(a, b)\n"
    "  local o, p = setmetatable({x = a}, class), setmetatable({}, class)\n"
    "  local t = {a + b, a - 1, a * 0.5, a / b, a % 7, a % b, a ^ b, -a, not a, a .. b, pass(a, b)}\n"
    "  t.x, t[1], t[b], t[t], o.y, global = {y = a, z = b}, t.x, t[a], o:get(), o.z, {}\n"
    "  t = {o + 1, 2 % o, -o, o < p, o <= p, o == p, o .. 'x', o(1), #t, a < b, a >= 2, a == 'x', a and b}\n"
    "  for i = 1, 2 do t[i] = function() a = i end end\n"
    "  for i = 2, 1, -0.5 do t[1]() end\n"
    "  for _ in pairs(t) do end for _ in ipairs(t) do end for _ in upto, 2, 0 do end\n"
    "  tail(2) pcall(pass, 1) pcall(error) xpcall(pass, pass) pcall(function() return #a end)\n"
    "  table.insert(t, ('abc'):sub(2):byte()) table.remove(t)\n"
    "  return select('#', assert(type(t), math.floor(b), math.max(a, b), tonumber('1'), rawget(t, 1)))\n"
    "end\n"
    "local function run()\n"
    "  local first\n"
    "  for i = 1, 6 do\n"
    "    turn(i, 2) turn(0.5, i) turn(-i, 1.5) turn(3, -1)\n"
    "    local depth = native_depth()\n"
    "    first = first or depth\n"
    "    if depth ~= first then return false end\n"
    "  end\n"
    "  return true\n"
    "end\n"
    "local function hooked(mask, period) debug.sethook(pass, mask, period) return run() end\n"
    "if not is_compiled then return run(), hooked('crl'), hooked('c'), hooked('', 1e9) end\n"
    /* Compiled code has a frame of its own, so a few depths occur. No more may appear as it goes in and out.
       The seeded mode drops code at random, and so calls by every way there is; those lie close together. */
    "local depths, count, low, high = {}, 0, math.huge, 0\n"
    "for i = 1, 600 do\n"
    "  turn(i, 2) turn(0.5, i)\n"
    "  if i == 400 then debug.sethook(pass, '', 500) end\n"
    "  local depth = native_depth()\n"
    "  depths[depth], count = true, count + (depths[depth] and 0 or 1)\n"
    "  low, high = math.min(low, depth), math.max(high, depth)\n"
    "end\n"
    "return high - low < 1024 and (count <= 4 or os.getenv('PERIGEE_JIT_SEED') ~= nil)";

static void check(int is_compiled, const char *expected) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  perigee_set_jit(L, is_compiled);
  lua_register(L, "native_depth", native_depth);
  lua_pushboolean(L, is_compiled);
  lua_setglobal(L, "is_compiled");
  CHECK_LUA(L, program, expected);
  lua_close(L);
}

int main(void) {
  check(0, "true, true, true, true");
  setenv("PERIGEE_JIT", "early", 0);
  check(1, "true");
  return finish();
}
