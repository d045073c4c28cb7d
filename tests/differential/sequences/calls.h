/* Steps that call, raise, resume and look at running functions. */

static int finish_actor(lua_State *L);
/* A step has made a call with a continuation. The actor must go on as that would have. */
static int must_finish;

#if LUA_VERSION_NUM >= 502
CONTINUATION(continuation) {
  if (context != 7 || status != LUA_YIELD) SAY("%d", status);
  else SAY("%d", LUA_OK);
  say_stack(L);
  return finish_actor(L);
}
#define MAYBE_CONTINUATION 7, is_continued ? continuation : NULL
#else
#define lua_callk(L, arguments, results, ...) ((void)is_continued, lua_call(L, arguments, results))
#define lua_pcallk(L, arguments, results, handler, ...) lua_pcall(L, arguments, results, handler)
#endif

static void call_with(lua_State *L, int is_continued) {
  int handler = below(3) ? 0 : index_of(L, LUA_TFUNCTION);
  below(4) ? push_function(L) : push_operand(L);
  int arguments = push_operands(L, 3), results = below(5) - 1;
  int status = 0;
  if (below(3)) status = lua_pcallk(L, arguments, results, handler, MAYBE_CONTINUATION);
  else lua_callk(L, arguments, results, MAYBE_CONTINUATION);
  SAY("%d", status);
  must_finish = LUA_VERSION_NUM >= 502 && is_continued;
}

static void call(lua_State *L) { call_with(L, below(3)); }

static void raise_error(lua_State *L) {
  if (below(2)) luaL_error(L, "raised %d", below(9));
  lua_error(L);
}

/* Each is anchored in the registry, under its own address. */
static struct Coroutine {
  lua_State *thread;
  int is_active;
} coroutines[3];

static void resume(lua_State *L) {
  struct Coroutine *coroutine = &ONE_OF(coroutines);
  if (coroutine->is_active) return;
  int is_new = !coroutine->thread || lua_status(coroutine->thread) != LUA_YIELD;
  if (is_new) {
    lua_pushlightuserdata(L, coroutine);
    coroutine->thread = lua_newthread(L);
    lua_rawset(L, LUA_REGISTRYINDEX);
    /* 5.1 crashes when it resumes a C function that is the body of a coroutine. */
    if (LUA_VERSION_NUM == 501) luaL_loadstring(coroutine->thread, "return (...)(select(2, ...))");
    push_function(coroutine->thread);
  }
  lua_State *thread = coroutine->thread;
  int arguments = push_operands(L, 3), results = 0;
  lua_checkstack(thread, arguments + 1);
  lua_xmove(L, thread, arguments);
  coroutine->is_active = 1;
  int status = lua_resume(thread, L, arguments + (is_new && LUA_VERSION_NUM == 501), &results);
  coroutine->is_active = 0;
  SAY("resumed %d %d", status, lua_status(thread));
  if (status > LUA_YIELD) results = 1;
  luaL_checkstack(L, results + 4, NULL);
  lua_xmove(thread, L, results);
#if LUA_VERSION_NUM >= 502
  events_left = 0; /* As in `fill_buffer`. */
  /* 5.2 and 5.3 look up the name of the wrong value for a function that has yielded. */
  if (below(3) == 0 && (LUA_VERSION_NUM > 503 || status != LUA_YIELD)) luaL_traceback(L, thread, "traced", 0);
#endif
#if LUA_VERSION_NUM >= 504
  if (status == LUA_YIELD && below(6) == 0) SAY("%d", lua_resetthread(thread));
#endif
}

static void describe_frame(lua_State *L) {
  lua_Debug frame;
  int level = below(4);
  if (below(3) == 0) {
    lua_pushvalue(L, index_of(L, LUA_TFUNCTION));
    lua_getinfo(L, ">SuL", &frame);
  } else if (lua_getstack(L, level, &frame)) {
    lua_getinfo(L, "Slnu", &frame);
    SAY("%d %s", frame.currentline, frame.namewhat);
    say_string(frame.name);
#if LUA_VERSION_NUM >= 505
    lua_getinfo(L, "t", &frame);
    SAY("%d", frame.extraargs);
#endif
    const char *name = lua_getlocal(L, &frame, 1 + below(2));
    /* What another function holds in a temporary is not defined. */
    if (name && name[0] == '(' && level > 0) lua_pop(L, 1);
    else if (name) say_string(name);
  } else {
    return;
  }
  SAY("%s %d %d", frame.what, frame.linedefined, frame.lastlinedefined);
  /* The libraries' functions need not keep their state in upvalues. */
  if (frame.what[0] != 'C') SAY("%d", frame.nups);
  say_string(frame.short_src);
}

static void use_upvalue(lua_State *L) {
  int function = index_of(L, LUA_TFUNCTION), which = 1 + below(3);
  if (lua_iscfunction(L, function) && lua_tocfunction(L, function) != actor) return;
  if (below(2)) push_operand(L), say_string(lua_setupvalue(L, function, which));
  else if (lua_iscfunction(L, function) || which > 1) say_string(lua_getupvalue(L, function, which));
}

struct Chunk {
  char bytes[4096];
  size_t length, position, piece_size;
};

static int write_piece(lua_State *L, const void *piece, size_t size, void *data) {
  struct Chunk *chunk = data;
  /* Only the first piece is a place to switch, since the number of pieces is not defined. */
  if (chunk->length == 0 && size) maybe_switch();
  if (size) memcpy(chunk->bytes + chunk->length, piece, size);
  chunk->length += size;
  return 0;
}

static const char *read_piece(lua_State *L, void *data, size_t *size) {
  struct Chunk *chunk = data;
  size_t left = chunk->length - chunk->position;
  /* The length of a dump is not defined, but each is longer than this. */
  if (left && chunk->position < 40) maybe_switch();
  *size = left < chunk->piece_size ? left : chunk->piece_size;
  chunk->position += *size;
  return chunk->bytes + chunk->position - *size;
}

static void reload(lua_State *L) {
  struct Chunk chunk = {.piece_size = 1 + below(40)};
  if (below(2)) {
    const char *source = ONE_OF(sources);
    write_piece(L, source, below(strlen(source) + 1), &chunk);
  } else {
    lua_pushvalue(L, index_of(L, LUA_TFUNCTION));
    /* 5.5 dumps only Lua functions. */
    if (LUA_VERSION_NUM < 505 || !lua_iscfunction(L, -1)) SAY("%d", lua_dump(L, write_piece, &chunk, 0));
  }
  SAY("%d", lua_load(L, read_piece, &chunk, "=reloaded", below(4) ? NULL : below(2) ? "t" : "b"));
}

static void report_event(lua_State *L, lua_Debug *event) {
  if (events_left-- <= 0) return;
  SAY("hook %d", event->event);
  if (event->event == LUA_HOOKLINE) SAY("%d", event->currentline);
  maybe_switch();
}

static void set_hook(lua_State *L) {
  lua_sethook(L, report_event, below(2) * below(8), 0);
  SAY("%d %d", lua_gethookmask(L), lua_gethook(L) == report_event);
}

#if LUA_VERSION_NUM >= 504
static void push_closable(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  push_function(L);
  lua_setfield(L, -2, "__close");
  lua_setmetatable(L, -2);
}

static void close_slot(lua_State *L) {
  below(6) ? push_closable(L) : push_value(L);
  int slot = lua_gettop(L);
  lua_toclose(L, slot);
  push_operands(L, 2);
  /* An error pops its value, which must not be the marked slot. */
  if (below(4) == 0) below(2) ? call_with(L, 0) : (push_value(L), raise_error(L));
  below(2) ? lua_closeslot(L, slot) : lua_settop(L, slot - 1);
}
#endif
