// A Lua 5.1 host whose classes are bound by tolua++, with its unmodified runtime library.
#include <cstdio>
#include <lua.hpp>

#include "scene.h"

int tolua_scene_open(lua_State *L);  // Generated from scene.pkg.

int Node::alive = 0;

Node *hero() {
  static Sprite sprite("hero");
  return &sprite;
}

int main() {
  lua_State *L = luaL_newstate();
  if (L == nullptr) return 1;
  luaL_openlibs(L);
  tolua_scene_open(L);

  int failed = luaL_dofile(L, "scene.lua");
  if (failed) std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  std::printf("after lua_close\t%d\n", Node::alive);
  return failed;
}
