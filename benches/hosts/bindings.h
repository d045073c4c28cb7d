/*
 * A C struct bound as a hand-written binder does it. `__index` and `__newindex` are C functions
 * that check the userdata and compare the key, and any other key is looked up among the methods.
 */
#pragma once

#include <string.h>

#include "../support.h"

typedef struct {
  lua_Number x, y, mass;
} Body;

static Body *check_body(lua_State *L) {
  return luaL_checkudata(L, 1, "Body");
}

static lua_Number *property(Body *body, const char *name) {
  if (strcmp(name, "x") == 0) return &body->x;
  if (strcmp(name, "y") == 0) return &body->y;
  return strcmp(name, "mass") == 0 ? &body->mass : NULL;
}

static int body_index(lua_State *L) {
  lua_Number *field = property(check_body(L), luaL_checkstring(L, 2));
  if (field) lua_pushnumber(L, *field);
  else lua_rawget(L, lua_upvalueindex(1));
  return 1;
}

static int body_newindex(lua_State *L) {
  lua_Number *field = property(check_body(L), luaL_checkstring(L, 2));
  luaL_argcheck(L, field, 2, "no such property");
  *field = luaL_checknumber(L, 3);
  return 0;
}

static int body_move(lua_State *L) {
  Body *body = check_body(L);
  body->x += luaL_checknumber(L, 2);
  body->y += luaL_checknumber(L, 3);
  return 0;
}

static int body_weight(lua_State *L) {
  lua_pushnumber(L, check_body(L)->mass * 10);
  return 1;
}

/* host.body(mass) */
static int new_body(lua_State *L) {
  Body body = {0, 0, luaL_checknumber(L, 1)};
  memcpy(lua_newuserdata(L, sizeof body), &body, sizeof body);
  luaL_getmetatable(L, "Body");
  lua_setmetatable(L, -2);
  return 1;
}

static void register_body(lua_State *L) {
  static const luaL_Reg methods[] = {{"move", body_move}, {"weight", body_weight}, {NULL, NULL}};
  luaL_newmetatable(L, "Body");
  lua_newtable(L);
  set_functions(L, methods);
  lua_pushcclosure(L, body_index, 1);
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, body_newindex);
  lua_setfield(L, -2, "__newindex");
  lua_pop(L, 1);
}
