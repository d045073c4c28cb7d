/*
 * Benchmark host for the Lua C API. It is built once against the system's
 * headers; LD_LIBRARY_PATH decides which liblua it runs on.
 *
 *   host list              workload names and their operation counts
 *   host run NAME [COUNT]  run one workload and print its checksum
 *   host file PATH         run a Lua file
 *   host sizes             bytes per state and per object
 *
 * The workloads need integers and continuations, so 5.1 and 5.2 have none of them.
 * Every mode reports on stderr the library that it is running on.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef uint64_t Checksum;

static inline Checksum mix(Checksum sum, lua_Integer value) {
  return sum * 31 + (Checksum)value;
}

static void run_file(const char *path) {
  lua_State *L = with_libs(luaL_newstate());
  check(L, luaL_loadfile(L, path));
  check(L, lua_pcall(L, 0, 0, 0));
  lua_close(L);
}

/* Runs `source` with `count` as its argument and leaves one result on the stack. */
static void evaluate(lua_State *L, const char *source, long count) {
  check(L, luaL_loadbuffer(L, source, strlen(source), "=workload"));
  lua_pushinteger(L, count);
  check(L, lua_pcall(L, 1, 1, 0));
}

typedef struct {
  size_t used, limit;
} Quota;

static void *quota_alloc(void *userdata, void *block, size_t old_size, size_t new_size) {
  Quota *quota = userdata;
  if (!block) old_size = 0;
  if (new_size == 0) {
    free(block);
    quota->used -= old_size;
    return NULL;
  }
  if (quota->used - old_size + new_size > quota->limit) return NULL;
  if ((block = realloc(block, new_size))) quota->used += new_size - old_size;
  return block;
}

#if LUA_VERSION_NUM >= 503

#if LUA_VERSION_NUM == 503
#define lua_newuserdatauv(L, size, user_values) lua_newuserdata(L, size)
#define lua_resume(thread, from, count, results) resume(thread, from, count, results)

static int resume(lua_State *thread, lua_State *from, int count, int *results) {
  int status = (lua_resume)(thread, from, count);
  *results = lua_gettop(thread);
  return status;
}
#endif

static Checksum script(lua_State *L, const char *source, long count) {
  evaluate(L, source, count);
  Checksum sum = (Checksum)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return sum;
}

/* lua_to_c. One operation: a call from Lua to a C function that checks its arguments. */

static int clamp(lua_State *L) {
  lua_Integer value = luaL_checkinteger(L, 1);
  lua_Integer low = luaL_checkinteger(L, 2);
  lua_Integer high = luaL_optinteger(L, 3, 255);
  lua_pushinteger(L, value < low ? low : value > high ? high : value);
  return 1;
}

static int text_width(lua_State *L) {
  size_t length;
  luaL_checklstring(L, 1, &length);
  lua_pushnumber(L, (lua_Number)length * luaL_checknumber(L, 2));
  lua_pushboolean(L, length > 4);
  return 2;
}

static Checksum lua_to_c(lua_State *L, long count) {
  lua_register(L, "clamp", clamp);
  lua_register(L, "text_width", text_width);
  return script(L,
                "local sum, words = 0, { 'ok', 'cancel', 'help', 'settings' }\n"
                "for i = 1, ... // 2 do\n"
                "  local width, long = text_width(words[(i & 3) + 1], 1.5)\n"
                "  sum = sum + clamp(i & 511, 16) + (long and width > 10 and 2 or 1)\n"
                "end\n"
                "return sum",
                count);
}

/* c_to_lua. One operation: fetch a global callback and lua_pcall it. */

static Checksum c_to_lua(lua_State *L, long count) {
  Checksum sum = 0;
  script(L,
         "local seen = 0\n"
         "function on_event(id, weight)\n"
         "  seen = seen + 1\n"
         "  return weight > 50.0 and id + seen or id\n"
         "end",
         0);
  for (long i = 0; i < count; i++) {
    lua_getglobal(L, "on_event");
    lua_pushinteger(L, i);
    lua_pushnumber(L, (lua_Number)(i & 127));
    check(L, lua_pcall(L, 2, 1, 0));
    sum = mix(sum, lua_tointeger(L, -1));
    lua_pop(L, 1);
  }
  return sum;
}

/* stack. One operation: 16 calls that push, inspect, move and drop values. */

static Checksum stack(lua_State *L, long count) {
  static const char *const words[] = {"alpha", "beta", "gamma", "delta"};
  Checksum sum = 0;
  for (long i = 0; i < count; i++) {
    size_t length;
    int base = lua_gettop(L);
    lua_pushinteger(L, i);
    lua_pushnumber(L, (lua_Number)i * 0.5);
    lua_pushboolean(L, i & 1);
    lua_pushlstring(L, words[i & 3], 4);
    lua_pushnil(L);
    lua_pushvalue(L, base + 1);
    lua_insert(L, base + 2);
    sum = mix(sum, lua_tointeger(L, base + 2));
    sum = mix(sum, (lua_Integer)lua_tonumber(L, base + 3));
    sum = mix(sum, lua_toboolean(L, -3));
    sum = mix(sum, lua_tolstring(L, -2, &length)[0]);
    sum = mix(sum, lua_type(L, -1) + lua_isinteger(L, base + 1) + lua_isstring(L, -2));
    lua_settop(L, base);
  }
  return sum;
}

/* fields. One operation: a lua_getfield or lua_setfield; half the tables are new. */

static Checksum fields(lua_State *L, long count) {
  static const char *const names[] = {"id", "status", "length", "retries", "deadline"};
  const long field_count = LENGTH(names);
  Checksum sum = 0;
  lua_newtable(L);
  for (long i = 0; i < count / (2 * field_count); i++) {
    if (i & 1) lua_newtable(L);
    else lua_pushvalue(L, -1);
    for (long f = 0; f < field_count; f++) {
      lua_pushinteger(L, i + f);
      lua_setfield(L, -2, names[f]);
    }
    for (long f = 0; f < field_count; f++) {
      lua_getfield(L, -1, names[f]);
      sum = mix(sum, lua_tointeger(L, -1));
      lua_pop(L, 1);
    }
    lua_pop(L, 1);
  }
  return sum;
}

/* arrays. One operation: an element through lua_rawseti, lua_rawgeti and lua_next. */

static Checksum arrays(lua_State *L, long count) {
  enum { SIZE = 200 };
  Checksum sum = 0;
  for (long round = 0; round < count / SIZE; round++) {
    lua_createtable(L, round & 1 ? SIZE : 0, 0);
    for (int i = 1; i <= SIZE; i++) {
      lua_pushinteger(L, round + i);
      lua_rawseti(L, -2, i);
    }
    for (lua_Integer i = 1, n = (lua_Integer)lua_rawlen(L, -1); i <= n; i++) {
      lua_rawgeti(L, -1, i);
      sum = mix(sum, lua_tointeger(L, -1));
      lua_pop(L, 1);
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      sum += (Checksum)(lua_tointeger(L, -2) * lua_tointeger(L, -1));
    lua_pop(L, 1);
  }
  return sum;
}

/* udata_methods. One operation: a method call that goes through luaL_checkudata. */

#define POINT_TYPE "bench.Point"

typedef struct {
  lua_Integer x, y;
} Point;

static int point_new(lua_State *L) {
  Point value = {luaL_checkinteger(L, 1), luaL_checkinteger(L, 2)};
  *(Point *)lua_newuserdatauv(L, sizeof(Point), 0) = value;
  luaL_setmetatable(L, POINT_TYPE);
  return 1;
}

static int point_move(lua_State *L) {
  Point *p = luaL_checkudata(L, 1, POINT_TYPE);
  p->x += luaL_checkinteger(L, 2);
  p->y += luaL_checkinteger(L, 3);
  return 0;
}

static int point_distance(lua_State *L) {
  const Point *a = luaL_checkudata(L, 1, POINT_TYPE);
  const Point *b = luaL_checkudata(L, 2, POINT_TYPE);
  lua_pushinteger(L, llabs(a->x - b->x) + llabs(a->y - b->y));
  return 1;
}

static void define_type(lua_State *L, const char *name, const luaL_Reg *methods) {
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

static Checksum udata_methods(lua_State *L, long count) {
  static const luaL_Reg methods[] = {
      {"move", point_move}, {"distance", point_distance}, {NULL, NULL}};
  define_type(L, POINT_TYPE, methods);
  lua_register(L, "point", point_new);
  return script(L,
                "local points, origin, sum = {}, point(0, 0), 0\n"
                "for i = 1, 64 do points[i] = point(i, -i) end\n"
                "for i = 1, ... // 2 do\n"
                "  local p = points[(i & 63) + 1]\n"
                "  p:move(1, i & 3)\n"
                "  sum = sum + p:distance(origin)\n"
                "end\n"
                "return sum",
                count);
}

/* udata_gc. One operation: create a userdata that owns C memory, and finalize it. */

#define HANDLE_TYPE "bench.Handle"

static Checksum finalized;

static int handle_new(lua_State *L) {
  lua_Integer id = luaL_checkinteger(L, 1);
  lua_Integer **handle = lua_newuserdata(L, sizeof *handle);
  if (!(*handle = malloc(sizeof **handle))) die("out of memory");
  **handle = id;
  luaL_setmetatable(L, HANDLE_TYPE);
  return 1;
}

static int handle_gc(lua_State *L) {
  lua_Integer **handle = luaL_checkudata(L, 1, HANDLE_TYPE);
  finalized += (Checksum)**handle;
  free(*handle);
  return 0;
}

static Checksum udata_gc(lua_State *L, long count) {
  static const luaL_Reg methods[] = {{"__gc", handle_gc}, {NULL, NULL}};
  define_type(L, HANDLE_TYPE, methods);
  lua_register(L, "handle", handle_new);
  script(L,
         "local open = {}\n"
         "for i = 1, ... do open[(i & 255) + 1] = handle(i) end",
         count);
  lua_gc(L, LUA_GCCOLLECT, 0);
  lua_gc(L, LUA_GCCOLLECT, 0);
  return finalized;
}

/* buffer. One operation: a string built with luaL_Buffer; 1 in 16 is a few KB long. */

static Checksum buffer(lua_State *L, long count) {
  static const char chunk[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  Checksum sum = 0;
  for (long i = 0; i < count; i++) {
    luaL_Buffer b;
    size_t length;
    luaL_buffinit(L, &b);
    luaL_addstring(&b, "frame ");
    lua_pushinteger(L, i);
    luaL_addvalue(&b);
    for (long part = 0, parts = i % 16 == 0 ? 100 : i % 4; part < parts; part++) {
      luaL_addchar(&b, ':');
      luaL_addlstring(&b, chunk, (size_t)(8 + (i + part) % 48));
    }
    memcpy(luaL_prepbuffsize(&b, 2), "\r\n", 2);
    luaL_pushresultsize(&b, 2);
    const char *text = lua_tolstring(L, -1, &length);
    sum = mix(sum, (lua_Integer)length + text[length / 2]);
    lua_pop(L, 1);
  }
  return sum;
}

/* c_error. One operation: a luaL_error raised in C and caught by pcall in Lua. */

static int open_port(lua_State *L) {
  return luaL_error(L, "port %d is %s", (int)luaL_checkinteger(L, 1), "in use");
}

static Checksum c_error(lua_State *L, long count) {
  lua_register(L, "open_port", open_port);
  return script(L,
                "local function connect(port) local s = open_port(port) return s end\n"
                "local sum = 0\n"
                "for i = 1, ... do\n"
                "  local ok, message = pcall(connect, i & 1023)\n"
                "  if not ok then sum = sum + #message end\n"
                "end\n"
                "return sum",
                count);
}

/* resume_yield. One operation: lua_resume, a continuation, and the next lua_yieldk. */

static int receive_done(lua_State *L, int status, lua_KContext context) {
  (void)status;
  lua_pushinteger(L, lua_tointeger(L, -1) + context);
  return 1;
}

static int receive(lua_State *L) {
  return lua_yieldk(L, 1, (lua_KContext)(luaL_checkinteger(L, 1) & 7), receive_done);
}

static Checksum resume_yield(lua_State *L, long count) {
  enum { THREADS = 64 };
  lua_State *threads[THREADS];
  Checksum sum = 0;
  lua_register(L, "receive", receive);
  evaluate(L,
           "return function(total)\n"
           "  while true do total = total + receive(total) & 0xffff end\n"
           "end",
           0);
  int body = lua_gettop(L);
  luaL_checkstack(L, THREADS + 1, NULL);
  for (int t = 0; t < THREADS; t++) {
    threads[t] = lua_newthread(L);
    lua_pushvalue(L, body);
    lua_xmove(L, threads[t], 1);
  }
  for (long i = 0; i < count; i++) {
    lua_State *thread = threads[i % THREADS];
    int results;
    lua_pushinteger(thread, i);
    if (lua_resume(thread, L, 1, &results) != LUA_YIELD) die(lua_tostring(thread, -1));
    sum = mix(sum, lua_tointeger(thread, -1));
    lua_pop(thread, results);
  }
  return sum;
}

/* refs. One operation: fetch a registry reference, luaL_unref it and luaL_ref another. */

static Checksum refs(lua_State *L, long count) {
  enum { LIVE = 1024, OBJECTS = 16 };
  int live[LIVE];
  Checksum sum = 0;
  evaluate(L, "local t = {} for i = 1, ... do t[i] = { ('x'):rep(i):byte(1, i) } end return t",
           OBJECTS);
  for (int i = 0; i < LIVE; i++) {
    lua_rawgeti(L, -1, i % OBJECTS + 1);
    live[i] = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  for (long i = 0; i < count; i++) {
    int *ref = &live[i * 389 % LIVE];
    lua_rawgeti(L, LUA_REGISTRYINDEX, *ref);
    sum = mix(sum, (lua_Integer)lua_rawlen(L, -1));
    lua_pop(L, 1);
    luaL_unref(L, LUA_REGISTRYINDEX, *ref);
    lua_rawgeti(L, -1, i / 3 % OBJECTS + 1);
    *ref = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  return sum;
}

/* new_state. One operation: luaL_newstate, luaL_openlibs, a one-line script, lua_close. */

static Checksum new_state(lua_State *unused, long count) {
  (void)unused;
  Checksum sum = 0;
  for (long i = 0; i < count; i++) {
    lua_State *L = with_libs(luaL_newstate());
    sum += script(L, "return math.max(..., #string.rep('a', 9))", i);
    lua_close(L);
  }
  return sum;
}

/* host_alloc. One operation: one message through a script, under the host's lua_Alloc. */

static Checksum host_alloc(lua_State *unused, long count) {
  (void)unused;
  Quota quota = {0, 64 << 20};
  lua_State *L = with_libs(state_on(quota_alloc, &quota));
  Checksum sum = script(
      L,
      "local recent, hash = {}, 0xcbf29ce484222325\n"
      "local function message(id, topic)\n"
      "  local m = { id = id, topic = topic, hops = {} }\n"
      "  for hop = 1, id % 5 do m.hops[hop] = { node = hop, at = id // hop } end\n"
      "  function m.encode() return string.pack('<i8s1B', id, topic, #m.hops) end\n"
      "  return m\n"
      "end\n"
      "for i = 1, ... do\n"
      "  local slot = (hash >> 20) % 500 + 1\n"
      "  local old = recent[slot] or message(0, '')\n"
      "  local id, topic, hops = string.unpack('<i8s1B', old.encode())\n"
      "  hash = (hash ~ id ~ #topic << 8 ~ hops << 16) * 0x100000001b3\n"
      "  recent[slot] = message(i, 'sensor/' .. (i & 255))\n"
      "end\n"
      "return hash",
      count);
  if (quota.used == 0) die("the state did not use the host's allocator");
  lua_close(L);
  if (quota.used != 0) die("lua_close left memory allocated");
  return sum;
}

typedef struct {
  const char *name;
  Checksum (*run)(lua_State *L, long count);
  long count;
} Workload;

static const Workload workloads[] = {
    {"lua_to_c", lua_to_c, 8000000},
    {"c_to_lua", c_to_lua, 5000000},
    {"stack", stack, 5000000},
    {"fields", fields, 8000000},
    {"arrays", arrays, 8000000},
    {"udata_methods", udata_methods, 4000000},
    {"udata_gc", udata_gc, 1000000},
    {"buffer", buffer, 1000000},
    {"c_error", c_error, 700000},
    {"resume_yield", resume_yield, 4000000},
    {"refs", refs, 4000000},
    {"new_state", new_state, 8000},
    {"host_alloc", host_alloc, 160000},
};

static void run_workload(const char *name, long count) {
  for (const Workload *w = workloads; w < workloads + LENGTH(workloads); w++) {
    if (strcmp(w->name, name) != 0) continue;
    lua_State *L = with_libs(luaL_newstate());
    printf("%s %llu\n", name, (unsigned long long)w->run(L, count > 0 ? count : w->count));
    lua_close(L);
    return;
  }
  die("no such workload");
}

#endif

/* Prints the bytes requested from lua_Alloc; the allocator's own overhead is not included. */
static void print_sizes(void) {
  enum { OBJECTS = 20000 };
  static const char *const objects[][2] = {
      {"empty_table", "{}"},
      {"table_3_fields", "{ x = i, y = i, z = i }"},
      {"table_3_items", "{ i, i, i }"},
      {"closure_1_upvalue", "function() return i end"},
      {"string_8_bytes", "tostring(10000000 + i)"},
      {"coroutine_new", "coroutine.create(body)"},
      {"coroutine_suspended", "started(coroutine.create(body))"},
  };
  Quota quota = {0, SIZE_MAX};
  lua_State *L = state_on(quota_alloc, &quota);
  printf("state_bare %zu\n", quota.used);
  with_libs(L);
  printf("state_with_libs %zu\n", quota.used);
  lua_close(L);

  for (size_t o = 0; o < LENGTH(objects); o++) {
    L = with_libs(state_on(quota_alloc, &quota));
    const char *source = lua_pushfstring(
        L,
        "local keep, count = {}, ...\n"
        "local function body() coroutine.yield() end\n"
        "local function started(co) coroutine.resume(co) return co end\n"
        "for i = 1, count do keep[i] = false end\n"
        "return function() for i = 1, count do keep[i] = %s end end",
        objects[o][1]);
    evaluate(L, source, OBJECTS);
    lua_gc(L, LUA_GCCOLLECT, 0);
    double before = (double)quota.used;
    lua_pushvalue(L, -1);
    check(L, lua_pcall(L, 0, 0, 0));
    lua_gc(L, LUA_GCCOLLECT, 0);
    printf("%s %.0f\n", objects[o][0], ((double)quota.used - before) / OBJECTS);
    lua_close(L);
  }
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  report_library();
  if (strcmp(mode, "file") == 0 && argc == 3) {
    run_file(argv[2]);
  } else if (strcmp(mode, "list") == 0 && argc == 2) {
#if LUA_VERSION_NUM >= 503
    for (size_t w = 0; w < LENGTH(workloads); w++)
      printf("%s %ld\n", workloads[w].name, workloads[w].count);
  } else if (strcmp(mode, "run") == 0 && (argc == 3 || argc == 4)) {
    run_workload(argv[2], argc == 4 ? atol(argv[3]) : 0);
#endif
  } else if (strcmp(mode, "sizes") == 0 && argc == 2) {
    print_sizes();
  } else {
    die("usage: host list | run NAME [COUNT] | file PATH | sizes");
  }
  return EXIT_SUCCESS;
}
