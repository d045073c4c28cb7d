/* Compiling, reading, dumping and matching take no more native stack at their limits than they do in
   the reference.
   contract-systems: glibc musl (the figures are from Linux)
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: only an optimised build has small frames */
#include "painted_stack.h"

static const char *const prelude =
    "compile = loadstring or load\n"
    "function nested(start, open, middle, close, depth)\n"
    "  return start .. open:rep(depth) .. middle .. close:rep(depth)\n"
    "end\n"
    /* Compiles the deepest source of this shape that the state accepts, after one that is too deep. */
    "function deepest(start, open, middle, close)\n"
    "  local depth = 210\n"
    "  local function attempt() return pcall(compile, nested(start, open, middle, close, depth)) end\n"
    "  while type((select(2, attempt()))) ~= 'function' do depth = depth - 1 end\n"
    "  assert(depth > 30 and depth < 210)\n"
    "  return (select(2, attempt()))\n"
    "end\n"
    "functions = deepest('', 'local function f() ', '', ' end')\n"
    "chunk = string.dump(functions)\n"
    /* 5.1 has no limit on a pattern's depth, and this is ours. */
    "choices = _VERSION == 'Lua 5.1' and 999 or 199\n"
    "function matches(unit, item) assert(unit:rep(choices):find(item:rep(choices))) end\n"
    /* Loads from a reader that gives `piece` and then does the same again, as deep as it can. */
    "function reads_in_turn(piece)\n"
    "  local calls = piece == '' and 1 or 0\n"
    "  load(function()\n"
    "    calls = calls + 1\n"
    "    if calls == 1 then return piece elseif calls == 2 then reads_in_turn(piece) end\n"
    "  end)\n"
    "end";

static const struct Case cases[] = {
    {{41, 41, 43, 43, 43}, "deepest('return ', '(', '1', ')')"},
    {{26, 25, 27, 28, 28}, "deepest('return ', '- ', 'x', '')"},
    {{26, 25, 27, 28, 28}, "deepest('return ', 'x .. ', 'x', '')"},
    {{47, 50, 49, 49, 53}, "deepest('return ', '{', '', '}')"},
    {{75, 74, 74, 74, 77}, "deepest('return ', '{x = ', '1', '}')"},
    {{75, 81, 74, 74, 77}, "deepest('return ', '{[', '1', '] = 1}')"},
    {{56, 62, 58, 59, 62}, "deepest('return ', 'f(', '', ')')"},
    {{54, 56, 53, 53, 57}, "deepest('return ', 'f{', '', '}')"},
    {{41, 47, 43, 43, 43}, "deepest('return ', 't[', '1', ']')"},
    {{53, 44, 55, 56, 44}, "deepest('', 'do ', '', ' end')"},
    {{59, 62, 64, 62, 43}, "deepest('', 'if x then ', '', ' end')"},
    {{53, 44, 55, 56, 43}, "deepest('', 'if x then else ', '', ' end')"},
    {{53, 44, 55, 55, 43}, "deepest('', 'while x do ', '', ' end')"},
    {{41, 35, 43, 43, 44}, "deepest('', 'repeat ', '', ' until x')"},
    {{30, 22, 24, 24, 22}, "deepest('', 'for i = 1, 2 do ', '', ' end')"},
    {{24, 18, 24, 24, 22}, "deepest('', 'for k in x do ', '', ' end')"},
    {{83, 80, 83, 83, 185}, "deepest('', 'function f() ', '', ' end')"},
    {{78, 75, 80, 77, 177}, "deepest('', 'local function f() ', '', ' end')"},
    {{52, 52, 54, 52, 102}, "deepest('', 'return function() ', '', ' end')"},
    {{52, 53, 54, 52, 102}, "deepest('', 'local f = function() ', '', ' end')"},
    {{64, 65, 63, 63, 114}, "deepest('', 'x = function() ', '', ' end')"},
    {{22, 21, 25, 25, 25}, "string.dump(functions)"},
    {{21, 24, 33, 34, 21}, "assert(compile(chunk))"},
    {{21, 24, 33, 34, 21}, "assert(not compile(chunk:sub(1, -2)))"},
    {{14, 14, 14, 14, 80}, "matches('a', 'a?')"},
    {{14, 14, 14, 14, 96}, "matches('aab', 'a*b')"},
    {{14, 14, 14, 14, 96}, "matches('aab', 'a*ab')"},
    {{14, 14, 14, 14, 80}, "matches('aab', '[a]-b')"},
    {{217, 220, 210, 204, 195}, "reads_in_turn('')"},
    {{170, 165, 168, 168, 196}, "reads_in_turn('return ')"},
    {{136, 136, 135, 135, 155}, "reads_in_turn('x = {f(')"},
    /* 5.5's header ends here. The reference takes 248 there, and this much inside the first function. */
    {{272, 291, 296, 269, 123}, "reads_in_turn(chunk:sub(1, 40))"},
};

int main(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  CHECK_LUA(L, prelude, "");
  check_cases(L, cases, sizeof cases / sizeof *cases);
  lua_close(L);
  return finish();
}
