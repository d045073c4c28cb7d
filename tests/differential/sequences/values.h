/* Steps that work on the stack, on tables and with the auxiliary library. Each random choice is a
   statement of its own wherever C would leave the order open. */

static void push(lua_State *L) { push_operand(L); }

static void rearrange(lua_State *L) {
  int index = any_index(L), other = any_index(L);
  switch (below(SINCE_5_3(8, SINCE_5_2(7, 5)))) {
    case 0: lua_settop(L, below(2) ? other : lua_gettop(L) + 2); break;
    case 1: lua_insert(L, index); break;
    case 2: lua_remove(L, index); break;
    case 3: lua_replace(L, index); break;
    case 4: lua_replace(L, lua_upvalueindex(1 + below(2))); break;
#if LUA_VERSION_NUM >= 502
    case 5: lua_copy(L, index, other); break;
    case 6: SAY("%d", lua_absindex(L, index)); break;
#endif
#if LUA_VERSION_NUM >= 503
    default: {
      int span = lua_gettop(L) - absolute(L, index) + 1;
      lua_rotate(L, index, below(2 * span + 1) - span);
    }
#endif
  }
}

static void inspect(lua_State *L) {
  int index = readable_index(L);
  SAY("%d %d%d%d%d%d%d", lua_type(L, index), lua_isnumber(L, index), lua_isstring(L, index),
      lua_iscfunction(L, index), lua_isuserdata(L, index), lua_toboolean(L, index), lua_tocfunction(L, index) == actor);
  say_float(lua_tonumber(L, index));
#if LUA_VERSION_NUM >= 503
  int is_integer;
  SAY("%lld", (long long)lua_tointegerx(L, index, &is_integer));
  SAY("%d", is_integer);
#else
  if (fabs(lua_tonumber(L, index)) < 0x1p62) SAY("%lld", (long long)lua_tointeger(L, index));
#endif
#if LUA_VERSION_NUM == 502
  int is_number;
  if (fabs(lua_tonumber(L, index)) < 0x1p51) SAY("%u", lua_tounsignedx(L, index, &is_number)), SAY("%d", is_number);
#elif LUA_VERSION_NUM >= 505
  char digits[LUA_N2SBUFFSZ];
  if (!isnan(lua_tonumber(L, index)) && lua_numbertocstring(L, index, digits)) say_string(digits);
#endif
  /* The reference's 5.1 corrupts its heap when it turns a number in an upvalue into a string. */
  if (LUA_VERSION_NUM == 501 && index <= lua_upvalueindex(1) && lua_type(L, index) == LUA_TNUMBER) return;
  if (!lua_istable(L, index)) SAY("%d", (int)lua_rawlen(L, index));
  if (below(2)) say_string(lua_tostring(L, index));
}

static void compare(lua_State *L) {
  int left = readable_index(L), right = readable_index(L);
  SAY("%d", lua_rawequal(L, left, right));
#if LUA_VERSION_NUM >= 502
  SAY("%d", lua_compare(L, left, right, below(3)));
#else
  SAY("%d", below(2) ? lua_equal(L, left, right) : lua_lessthan(L, left, right));
#endif
}

static void concatenate(lua_State *L) {
  int count = below(5);
  for (int i = 0; i < count; i++) {
    if (below(4)) lua_pushvalue(L, index_of(L, below(2) ? LUA_TSTRING : LUA_TNUMBER));
    else push_operand(L);
    int is_long = lua_type(L, -1) == LUA_TSTRING && lua_rawlen(L, -1) > 200;
    if (is_long || isnan(lua_tonumber(L, -1))) return;
  }
  lua_concat(L, count);
}

static void get(lua_State *L) {
  int table = index_of(L, LUA_TTABLE), object = container(L);
  switch (below(SINCE_5_2(8, 5))) {
    case 0: push_operand(L), SAY_RESULT(lua_gettable(L, object)); break;
    case 1: SAY_RESULT(lua_getfield(L, object, ONE_OF(strings))); break;
    case 2: push_operand(L), SAY_RESULT(lua_rawget(L, table)); break;
    case 3: SAY_RESULT(lua_rawgeti(L, table, below(6) - 1)); break;
    case 4: SAY_RESULT(lua_getglobal(L, ONE_OF(strings))); break;
#if LUA_VERSION_NUM >= 503
    case 5: SAY_RESULT(lua_geti(L, object, ONE_OF(integers))); break;
#endif
#if LUA_VERSION_NUM >= 502
    case 6: SAY_RESULT(lua_rawgetp(L, table, (void *)(intptr_t)below(2))); break;
    default: SAY("%d", luaL_getsubtable(L, object, ONE_OF(strings)));
#endif
  }
}

static void set(lua_State *L) {
  int table = index_of(L, LUA_TTABLE), object = container(L);
  push_operand(L);
  switch (below(SINCE_5_2(7, 5))) {
    case 0: push_operand(L), lua_settable(L, object); break;
    case 1: lua_setfield(L, object, ONE_OF(strings)); break;
    case 2: push_operand(L), lua_rawset(L, table); break;
    case 3: lua_rawseti(L, table, below(6) - 1); break;
    case 4: lua_setglobal(L, ONE_OF(strings)); break;
#if LUA_VERSION_NUM >= 503
    case 5: lua_seti(L, object, ONE_OF(integers)); break;
#endif
#if LUA_VERSION_NUM >= 502
    default: lua_rawsetp(L, table, (void *)(intptr_t)below(2));
#endif
  }
}

static void traverse(lua_State *L) {
  int table = index_of(L, LUA_TTABLE), count = 0, types = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++, types += lua_type(L, -2) * 16 + lua_type(L, -1);
  SAY("%d %d", count, types);
}

static void use_metatable(lua_State *L) {
  int index = container(L);
  switch (below(5)) {
    case 0: SAY("%d", lua_getmetatable(L, index)); break;
    case 1: SAY("%d", luaL_getmetafield(L, index, ONE_OF(events))); break;
    case 2: SAY("%d", luaL_callmeta(L, index, ONE_OF(events))); break;
    case 3:
      index = index_of(L, LUA_TUSERDATA);
      SAY("%d", luaL_newmetatable(L, below(2) ? "First" : "Second"));
      lua_setmetatable(L, index);
      break;
    default:
      below(3) ? push_metatable(L) : lua_pushnil(L);
      SAY("%d", lua_setmetatable(L, index));
  }
}

static void use_user_value(lua_State *L) {
#if LUA_VERSION_NUM >= 504
  int index = index_of(L, LUA_TUSERDATA), which = below(4);
  SAY("%d", below(2) ? lua_getiuservalue(L, index, which) : (push_operand(L), lua_setiuservalue(L, index, which)));
#elif LUA_VERSION_NUM == 503
  int index = index_of(L, LUA_TUSERDATA);
  if (below(2)) SAY("%d", lua_getuservalue(L, index));
  else push_operand(L), lua_setuservalue(L, index);
#elif LUA_VERSION_NUM == 502
  int index = index_of(L, LUA_TUSERDATA);
  if (below(2)) lua_getuservalue(L, index);
  else below(4) ? lua_pushvalue(L, index_of(L, LUA_TTABLE)) : lua_pushnil(L), lua_setuservalue(L, index);
#else
  int index = absolute(L, any_index(L));
  lua_pushvalue(L, index_of(L, LUA_TTABLE));
  SAY("%d", lua_setfenv(L, index));
  lua_getfenv(L, any_index(L));
#endif
}

static void check_argument(lua_State *L) {
  static const char *const options[] = {"x", "name", "10", NULL};
  int index = 1 + below(lua_gettop(L) + 1);
  if (LUA_VERSION_NUM <= 502 && !(fabs(lua_tonumber(L, index)) < 0x1p62)) return;
  switch (below(11)) {
    case 0: SAY("%lld", (long long)luaL_checkinteger(L, index)); break;
    case 1: SAY("%lld", (long long)luaL_optinteger(L, index, 7)); break;
    case 2: say_float(luaL_checknumber(L, index)); break;
    case 3: say_float(luaL_optnumber(L, index, 0.5)); break;
    case 4: say_string(luaL_checkstring(L, index)); break;
    case 5: say_string(luaL_optstring(L, index, NULL)); break;
    case 6: SAY("%d", luaL_checkoption(L, index, below(2) ? "name" : NULL, options)); break;
    case 7: luaL_checktype(L, index, below(LUA_NUMTYPES)); break;
    case 8: luaL_checkany(L, index); break;
    case 9: luaL_checkudata(L, index, "First"); break;
    default: luaL_argcheck(L, below(2), index, "refused");
  }
}

static void format(lua_State *L) {
  const char *text = ONE_OF(strings), *other = ONE_OF(strings);
  double number = ONE_OF(floats);
  switch (below(LUA_VERSION_NUM >= 503 ? 5 : 3)) {
    case 0: lua_pushfstring(L, "%s|%d|%f|%c|%%", text, below(99) - 9, number, 'c'); break;
    case 1: luaL_gsub(L, text, below(2) ? "o" : "a.", other); break;
    case 2: luaL_where(L, below(4)); break;
#if LUA_VERSION_NUM >= 503
    case 3: lua_pushfstring(L, "%I %U", (lua_Integer)integers[strlen(text) % COUNT(integers)], 1L << below(21)); break;
    default: SAY("%d", (int)lua_stringtonumber(L, text));
#endif
  }
}

static void fill_buffer(lua_State *L) {
  luaL_Buffer buffer;
  events_left = 0; /* The reference's 5.4 frees a large buffer with a call that hooks can see. */
  luaL_buffinit(L, &buffer);
  for (int count = below(8); count > 0; count--) {
    switch (below(5)) {
      case 0: luaL_addstring(&buffer, ONE_OF(strings)); break;
      case 1: lua_pushnumber(L, ONE_OF(floats)), luaL_addvalue(&buffer); break;
      case 2: memset(luaL_prepbuffer(&buffer), 'p', 500), luaL_addsize(&buffer, 500); break;
      case 3: step_by_kib(L, 0); break;
      default:
        for (int i = below(9000); i > 0; i--) luaL_addchar(&buffer, 'a' + i % 26);
    }
  }
  luaL_pushresult(&buffer);
  size_t length;
  unsigned sum = 0;
  const char *text = lua_tolstring(L, -1, &length);
  for (size_t i = 0; i < length; i++) sum = sum * 31 + text[i];
  SAY("%zu %u", length, sum);
  lua_pop(L, 1);
  /* There the buffer has a finalizer, which would fail if it were called near the limit of calls. */
  if (LUA_VERSION_NUM == 503) lua_gc(L, LUA_GCCOLLECT, 0);
}

static int references[4];

static void use_reference(lua_State *L) {
  int *reference = &ONE_OF(references);
  if (*reference != LUA_NOREF) lua_rawgeti(L, LUA_REGISTRYINDEX, *reference);
  luaL_unref(L, LUA_REGISTRYINDEX, *reference);
  push_operand(L);
  SAY("%d", *reference = luaL_ref(L, LUA_REGISTRYINDEX));
}

static void collect(lua_State *L) {
  lua_gc(L, below(4) ? LUA_GCSTEP : LUA_GCCOLLECT, 0);
  SAY("%d", lua_checkstack(L, below(8) ? below(3000) : 2000000));
}

#if LUA_VERSION_NUM >= 502
static void calculate(lua_State *L) {
  int operation = below(SINCE_5_3(LUA_OPBNOT, LUA_OPUNM) + 1);
  for (int count = operation < LUA_OPUNM ? 2 : 1; count > 0; count--) {
    if (below(2)) push_operand(L);
    else if (below(2)) lua_pushinteger(L, ONE_OF(integers));
    else lua_pushnumber(L, ONE_OF(floats));
  }
  say_stack(L);
  lua_arith(L, operation);
}

static void measure(lua_State *L) {
  int index = absolute(L, any_index(L));
  if (lua_istable(L, index) && luaL_getmetafield(L, index, "__len") == LUA_TNIL) return;
  if (below(2)) lua_len(L, index);
  else SAY("%lld", (long long)luaL_len(L, index));
}

static void display(lua_State *L) {
  const char *text = luaL_tolstring(L, absolute(L, any_index(L)), NULL);
  if (!text) return; /* 5.2 lets __tostring give any value. */
  const char *address = strstr(text, ": 0x");
  if (!strstr(text, "nan")) say_text(text, address ? (size_t)(address - text) : strlen(text));
  lua_pop(L, 1);
}
#endif
