/*
 * A frame loop that binds its types as sol2 does and runs the collector as games do.
 *
 *   game run SCRIPT   print a checksum
 *   game heap SCRIPT  print the most memory that the state held
 *
 * - A userdata begins with a pointer to its object. That of a value points into the userdata
 *   itself, which has a `__gc`; that of a reference points to an object of the host's.
 * - `__index` and `__newindex` are C closures that look the key up in the type's list of members.
 * - The state comes from lua_newstate, with an allocator that counts bytes.
 * - The collector is stopped, and gets a step with a fixed budget at the end of each frame.
 */
#define _GNU_SOURCE
#include <stddef.h>
#include <string.h>

#include "../support.h"

enum { ENTITIES = 2000, FRAMES = 40, STEP_KIB = 1024 };

typedef struct {
  size_t used, peak;
} Ledger;

static void *counting_alloc(void *userdata, void *block, size_t old_size, size_t new_size) {
  Ledger *ledger = userdata;
  if (!block) old_size = 0;
  if (new_size == 0) free(block), block = NULL;
  else if (!(block = realloc(block, new_size))) return NULL;
  ledger->used += new_size - old_size;
  if (ledger->used > ledger->peak) ledger->peak = ledger->used;
  return block;
}

typedef struct {
  double x, y;
} Vector;

typedef struct {
  Vector position, velocity;
  double health;
} Entity;

static void *object_at(lua_State *L, int index, const char *type) {
  return *(void **)luaL_checkudata(L, index, type);
}

static void push_object(lua_State *L, void *object, size_t bytes_to_copy, const char *type) {
  void **block = lua_newuserdata(L, sizeof *block + bytes_to_copy);
  *block = bytes_to_copy ? memcpy(block + 1, object, bytes_to_copy) : object;
  luaL_getmetatable(L, type);
  lua_setmetatable(L, -2);
}

static int push_vector(lua_State *L, Vector vector) {
  push_object(L, &vector, sizeof vector, "sol.Vector");
  return 1;
}

static Vector vector_at(lua_State *L, int index) {
  return *(Vector *)object_at(L, index, "sol.Vector");
}

static int vector_new(lua_State *L) {
  return push_vector(L, (Vector){luaL_checknumber(L, 1), luaL_checknumber(L, 2)});
}

static int vector_add(lua_State *L) {
  Vector a = vector_at(L, 1), b = vector_at(L, 2);
  return push_vector(L, (Vector){a.x + b.x, a.y + b.y});
}

static int vector_scale(lua_State *L) {
  Vector vector = vector_at(L, 1);
  double factor = luaL_checknumber(L, 2);
  return push_vector(L, (Vector){vector.x * factor, vector.y * factor});
}

static int vector_dot(lua_State *L) {
  Vector a = vector_at(L, 1), b = vector_at(L, 2);
  lua_pushnumber(L, a.x * b.x + a.y * b.y);
  return 1;
}

static int vector_destroy(lua_State *L) {
  **(Vector **)lua_touserdata(L, 1) = (Vector){0, 0};
  return 0;
}

static int entity_hurt(lua_State *L) {
  Entity *entity = object_at(L, 1, "sol.Entity*");
  entity->health -= luaL_checknumber(L, 2);
  return 0;
}

typedef struct {
  const char *name;
  enum { NUMBER, VECTOR, METHOD } kind;
  size_t offset;
  lua_CFunction method;
} Member;

static const Member *member_named(lua_State *L) {
  const char *name = luaL_checkstring(L, 2);
  for (const Member *member = lua_touserdata(L, lua_upvalueindex(1)); member->name; member++)
    if (strcmp(member->name, name) == 0) return member;
  luaL_argerror(L, 2, "no such member");
  return NULL;
}

static void *field_of(lua_State *L, const Member *member) {
  return *(char **)lua_touserdata(L, 1) + member->offset;
}

static int get_member(lua_State *L) {
  const Member *member = member_named(L);
  if (member->kind == NUMBER) lua_pushnumber(L, *(double *)field_of(L, member));
  else if (member->kind == VECTOR) push_vector(L, *(Vector *)field_of(L, member));
  else lua_pushcfunction(L, member->method);
  return 1;
}

static int set_member(lua_State *L) {
  const Member *member = member_named(L);
  if (member->kind == NUMBER) *(double *)field_of(L, member) = luaL_checknumber(L, 3);
  else if (member->kind == VECTOR) *(Vector *)field_of(L, member) = vector_at(L, 3);
  else luaL_argerror(L, 2, "a method cannot be set");
  return 0;
}

static void new_usertype(lua_State *L, const char *type, const Member *members,
                         const luaL_Reg *events) {
  static const luaL_Reg accessors[] = {{"__index", get_member}, {"__newindex", set_member}};
  luaL_newmetatable(L, type);
  for (int i = 0; i < 2; i++) {
    lua_pushlightuserdata(L, (void *)members);
    lua_pushcclosure(L, accessors[i].func, 1);
    lua_setfield(L, -2, accessors[i].name);
  }
  if (events) set_functions(L, events);
  lua_pop(L, 1);
}

static void bind_types(lua_State *L) {
  static const Member vector[] = {
      {"x", NUMBER, offsetof(Vector, x), NULL},
      {"y", NUMBER, offsetof(Vector, y), NULL},
      {"dot", METHOD, 0, vector_dot},
      {0},
  };
  static const luaL_Reg vector_events[] = {
      {"__add", vector_add}, {"__mul", vector_scale}, {"__gc", vector_destroy}, {NULL, NULL}};
  static const Member entity[] = {
      {"position", VECTOR, offsetof(Entity, position), NULL},
      {"velocity", VECTOR, offsetof(Entity, velocity), NULL},
      {"health", NUMBER, offsetof(Entity, health), NULL},
      {"hurt", METHOD, 0, entity_hurt},
      {0},
  };
  new_usertype(L, "sol.Vector", vector, vector_events);
  new_usertype(L, "sol.Entity*", entity, NULL);
  lua_register(L, "Vector", vector_new);
}

/* The script returns a function that makes an entity's update function. */
static double play(lua_State *L, const char *script) {
  static Entity entities[ENTITIES];
  static int updates[ENTITIES];
  check(L, luaL_loadfile(L, script));
  check(L, lua_pcall(L, 0, 1, 0));
  for (int i = 0; i < ENTITIES; i++) {
    entities[i] = (Entity){{i % 100, i / 100}, {i % 7 - 3, i % 5 - 2}, 100};
    lua_pushvalue(L, -1);
    lua_pushinteger(L, i);
    check(L, lua_pcall(L, 1, 1, 0));
    updates[i] = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  for (int frame = 0; frame < FRAMES; frame++) {
    /* In 5.1 a step starts the collector again. */
    lua_gc(L, LUA_GCSTOP, 0);
    for (int i = 0; i < ENTITIES; i++) {
      lua_rawgeti(L, LUA_REGISTRYINDEX, updates[i]);
      push_object(L, &entities[i], 0, "sol.Entity*");
      lua_pushnumber(L, 0.25);
      check(L, lua_pcall(L, 2, 0, 0));
    }
#if LUA_VERSION_NUM >= 505
    lua_gc(L, LUA_GCSTEP, (size_t)STEP_KIB * 1024);
#else
    lua_gc(L, LUA_GCSTEP, STEP_KIB);
#endif
  }
  double sum = 0;
  for (int i = 0; i < ENTITIES; i++) sum += entities[i].position.x + entities[i].health;
  return sum;
}

int main(int argc, char **argv) {
  report_library();
  if (argc != 3 || (strcmp(argv[1], "run") != 0 && strcmp(argv[1], "heap") != 0))
    die("usage: game run SCRIPT | heap SCRIPT");
  Ledger ledger = {0, 0};
  lua_State *L = with_libs(state_on(counting_alloc, &ledger));
  bind_types(L);
  double checksum = play(L, argv[2]);
  lua_close(L);
  if (ledger.used != 0) die("lua_close left memory allocated");
  if (strcmp(argv[1], "run") == 0) printf("%.17g\n", checksum);
  else printf("peak_heap_kib %zu\n", ledger.peak / 1024);
  return EXIT_SUCCESS;
}
