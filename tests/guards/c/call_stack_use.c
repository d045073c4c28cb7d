/* These ways in which a script can recurse through native code take no more native stack at their limit
   than they do in the reference, and any mixture with the other limits fits in 1 MiB.
   contract-systems: glibc musl (the figures are from Linux)
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: only an optimised build has small frames */
#include "painted_stack.h"

static const char *const prelude =
    "function overflows(f, ...)\n"
    "  local ok, message = pcall(f, ...)\n"
    "  assert(not ok and tostring(message):find('overflow') or tostring(message):find('too many'), message)\n"
    "end\n"
    "function with(event, f) return setmetatable({}, {[event] = f}) end\n"
    "function through(event, use) overflows(use, with(event, use)) end\n"
    "function in_file(source)\n"
    "  path = path or os.tmpname()\n"
    "  local file = assert(io.open(path, 'w')) file:write(source) file:close()\n"
    "  return path\n"
    "end\n"
    /* What takes most stack without counting as a nested call, or at least not as many. */
    "function leaves()\n"
    "  pcall(string.find, ('a'):rep(999), ('a?'):rep(999))\n"
    "  pcall(string.gsub, ('aab'):rep(199), ('a*ab'):rep(199), '')\n"
    "  pcall(string.dump, nested_functions) pcall(loadstring or load, nested_chunk)\n"
    "  pcall(loadstring or load, ('x = function() '):rep(210))\n"
    "  pcall(string.format, '%99.99f', 1e308) pcall(os.date, '%c') pcall(debug.traceback)\n"
    "end\n"
    "nested_functions = assert((loadstring or load)(('local function f() '):rep(90) .. (' end'):rep(90)))\n"
    "nested_chunk = string.dump(nested_functions)";

static int c_call(lua_State *L) {
  lua_call(L, lua_gettop(L) - 1, 0);
  return 0;
}

static int c_pcall(lua_State *L) { return lua_pcall(L, lua_gettop(L) - 1, 0, 0) ? lua_error(L) : 0; }

static int c_resume(lua_State *L) {
  int results;
  lua_State *co = lua_newthread(L);
  lua_pushvalue(L, 1);
  lua_xmove(L, co, 1);
#if LUA_VERSION_NUM == 501
  lua_setlevel(L, co);
#endif
  if (lua_resume(co, L, 0, &results) == LUA_OK) return 0;
  lua_xmove(co, L, 1);
  return lua_error(L);
}

static int c_index(lua_State *L) {
  lua_gettable(L, 1);
  return 1;
}

static int c_concatenate(lua_State *L) {
  lua_concat(L, 2);
  return 1;
}

static const struct Case cases[] = {
    {{157, 153, 163, 168, 171}, "xpcall(error, function(e) return prefix .. e end)"},
    {{140, 140, 146, 174, 150}, "xpcall(error, function(e) return count + 1 end)"},
    {{133, 130, 132, 150, 154}, "xpcall(error, function(e) return log.file end)"},
    {{143, 140, 136, 150, 157}, "xpcall(error, function(e) log(e) end)"},
    {{126, 133, 122, 129, 129}, "xpcall(error, function(e) return e < 1 end)"},
    {{440, 437, 1994, 1987, 2098}, "xpcall(error, function(e) return (string.format('%d', e)) end)"},
    {{83, 80, 86, 70, 86}, "overflows(c_concatenate, with('__concat', c_concatenate), 1)"},
    {{68, 65, 65, 58, 69}, "local function f() c_call(f) end overflows(f)"},
    {{147, 148, 142, 134, 142}, "local function f() c_pcall(f) end overflows(f)"},
    {{120, 120, 129, 116, 114}, "local function f() c_resume(f) end overflows(f)"},
    {{43, 40, 40, 49, 39}, "overflows(c_index, with('__index', c_index), 1)"},
    {{146, 149, 143, 134, 144}, "local function f() assert(pcall(f)) end overflows(f)"},
    {{149, 152, 146, 138, 144}, "local function f() assert(xpcall(f, tostring)) end overflows(f)"},
    {{101, 101, 98, 92, 101}, "local function f() xpcall(error, g) end local n = 0 function g() n = n + 1 if n < 400 then f() end end f()"},
    {{73, 70, 72, 65, 75}, "local function f() error() end xpcall(f, f)"},
    {{128, 128, 137, 125, 126}, "local function f() coroutine.wrap(f)() end overflows(f)"},
    {{128, 128, 137, 125, 126}, "local function f() assert(coroutine.resume(coroutine.create(f))) end overflows(f)"},
    {{51, 48, 51, 61, 48}, "through('__index', function(t) return t.x end)"},
    {{45, 42, 51, 54, 64}, "through('__newindex', function(t) t.x = 1 end)"},
    {{76, 76, 73, 79, 82}, "through('__add', function(t) return t + 1 end)"},
    {{67, 67, 66, 61, 64}, "through('__lt', function(t) return t < t end)"},
    {{91, 88, 97, 82, 88}, "through('__concat', function(t) return t .. 'x' end)"},
    {{96, 80, 79, 73, 80}, "through('__tostring', function(t) return (tostring(t)) end)"},
    {{108, 92, 61, 58, 63}, "through('__tostring', function(t) print(t) end)"},
    {{331, 318, 1704, 1694, 0}, "through('__tostring', function(t) return (('%s'):format(t)) end)"},
    {{51, 48, 51, 54, 0}, "through('__len', function(t) return #t end)"},
    {{68, 64, 70, 61, 0}, "through('__pairs', function(t) pairs(t) end)"},
    {{46, 44, 41, 0, 0}, "through('__index', function(t) for _ in ipairs(t) do end end)"},
    {{297, 299, 1682, 0, 0}, "through('__index', function(t) table.concat(t, '', 1, 1) end)"},
    {{83, 83, 79, 0, 0}, "through('__index', function(t) table.unpack(t, 1, 1) end)"},
    {{86, 86, 83, 0, 0}, "through('__index', function(t) table.move(t, 1, 1, 2) end)"},
    {{77, 77, 83, 0, 0}, "through('__newindex', function(t) table.insert(t, 1) end)"},
    {{102, 98, 101, 98, 95}, "through('__index', function(t) os.time(t) end)"},
    {{414, 414, 1803, 1806, 1791}, "through('__index', function(t) ('x'):gsub('.', t) end)"},
    {{60, 57, 0, 0, 0}, "through('__close', function(t) local x <close> = t end)"},
    {{61, 60, 0, 0, 0}, "through('__add', function(t) return '1' + with('__add', function() return t + 1 end) end)"},
    {{5, 5, 0, 0, 0}, "pcall(function() local t = with('__close', function(t) local x <close> = t error() end) local x <close> = t end)"},
    {{408, 408, 1793, 1787, 1791}, "local function f() ('x'):gsub('.', f) end overflows(f)"},
    {{96, 92, 92, 83, 92}, "local function f() table.sort({1, 2}, f) end overflows(f)"},
    {{114, 111, 110, 98, 108},
     "local function f() local t, n = {}, 0 for i = 1, 64 do t[i] = i * 37 % 64 end "
     "table.sort(t, function(a, b) n = n + 1 if n == 200 then f() end return a < b end) end overflows(f)"},
    {{0, 0, 0, 0, 67}, "local function f() table.foreach({1}, f) end overflows(f)"},
    {{80, 76, 79, 73, 82}, "overflows(dofile, in_file('dofile(path)'))"},
    {{81, 77, 91, 85, 85}, "package.path = in_file('package.loaded.m = nil require \"m\"') overflows(require, 'm')"},
    {{72, 68, 75, 69, 73}, "function package.preload.m() package.loaded.m = nil require 'm' end overflows(require, 'm')"},
    {{115, 116, 114, 102, 104},
     "local function f() coroutine.wrap(function() debug.sethook(f, 'l')\nlocal x end)() end overflows(f)"},
};

static const char *const mixtures[] = {
    "local function f() leaves(); ('x'):gsub('.', f) end xpcall(f, f)",
    "local function f() leaves() load(f) end xpcall(f, f)",
    "local function f() leaves() coroutine.wrap(f)() end xpcall(f, f)",
    "local function f() leaves() table.sort({1, 2}, f) end xpcall(f, f)",
    "local function f() leaves() dofile(path) end again = f in_file('again()') xpcall(f, f)",
    "local function f() leaves() return (('%s'):format(with('__tostring', f))) end xpcall(f, leaves)",
    "local function f() ('a'):rep(190):gsub(('a?'):rep(190), f) end xpcall(f, leaves)",
};

int main(void) {
  lua_State *L = open_state();
  lua_register(L, "c_call", c_call);
  lua_register(L, "c_pcall", c_pcall);
  lua_register(L, "c_resume", c_resume);
  lua_register(L, "c_index", c_index);
  lua_register(L, "c_concatenate", c_concatenate);
  CHECK_LUA(L, prelude, "");
  check_cases(L, cases, sizeof cases / sizeof *cases);
  for (size_t i = 0; i < sizeof mixtures / sizeof *mixtures; i++) check_stack_use(L, mixtures[i], 1024);
  CHECK_LUA(L, "return os.remove(path)", "true");
  lua_close(L);
  return finish();
}
