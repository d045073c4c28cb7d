/* lua_setmetatable never raises, so bindings call it unprotected at their memory limit. Its
   finalizers still run, each once and in order, whether or not the memory comes back.
   contract-abi: 5.5 5.4 5.3 5.2 5.1
   contract-no-stress: it makes thousands of objects, and counts on the collector being idle */
#include "ledger.h"

enum { COUNT = 3000, METATABLE = 1, OBJECTS = 2, STRIDE = 7 };
typedef enum { AT_CLOSE, WHILE_REFUSED, AFTER_RELIEF, BY_STEPS, IN_TWO_HALVES, ENDINGS } Ending;

static int order[COUNT], finalized;

/* The number of the object that gets its metatable in this turn. */
static int number_at(int turn) { return turn * STRIDE % COUNT; }

static int record(lua_State *L) {
  if (lua_istable(L, 1)) lua_rawgeti(L, 1, 1);
  if (finalized < COUNT) order[finalized] = lua_istable(L, 1) ? (int)lua_tointeger(L, -1) : *(int *)lua_touserdata(L, 1);
  finalized++;
  return 0;
}

static void make_objects(lua_State *L) {
  lua_createtable(L, COUNT, 0);
  for (int number = 0; number < COUNT; number++) {
    if (LUA_VERSION_NUM > 501 && number % 3) {
      lua_createtable(L, 4, 0);
      lua_pushinteger(L, number);
      lua_rawseti(L, -2, 1);
    } else {
      *(int *)lua_newuserdata(L, sizeof number) = number;
    }
    lua_rawseti(L, OBJECTS, number + 1);
  }
}

static void give_metatables(lua_State *L, int first_turn, int last_turn) {
  for (int turn = first_turn; turn < last_turn; turn++) {
    lua_rawgeti(L, OBJECTS, number_at(turn) + 1);
    lua_pushvalue(L, METATABLE);
    lua_setmetatable(L, -2);
    CHECK_INT(lua_rawlen(L, -1), lua_istable(L, -1) ? 1 : sizeof(int));
    lua_pop(L, 1);
  }
}

static void run(Ending ending, int is_generational) {
  Ledger ledger = {0};
  lua_State *L = lua_newstate(ledger_alloc, &ledger);
#if LUA_VERSION_NUM >= 504
  if (is_generational) lua_gc(L, LUA_GCGEN, 0, 0);
#endif
  lua_newtable(L);
  lua_pushcfunction(L, record);
  lua_setfield(L, METATABLE, "__gc");
  make_objects(L);
  /* The reference needs memory for its first call. */
  lua_pushcfunction(L, lua_gettop);
  lua_call(L, 0, 0);

  finalized = 0;
  give_metatables(L, 0, 10);
  ledger.limit = 1;
  give_metatables(L, 10, COUNT / 2);
  if (ending == IN_TWO_HALVES) {
    ledger.limit = 0;
    lua_gc(L, LUA_GCCOLLECT, 0);
    ledger.limit = 1;
  }
  give_metatables(L, 0, COUNT);
  CHECK_INT(finalized, 0);

  if (ending != AT_CLOSE) {
    lua_pop(L, 1);
    /* The references 5.2 and 5.5 free their spare call records, and so cannot call without memory. */
    int needs_relief = SINCE_5_5(1, IN_5_2(1, 0)) && !is_perigee();
    if (ending == AFTER_RELIEF || needs_relief) ledger.limit = 0;
    if (ending != BY_STEPS || is_generational) lua_gc(L, LUA_GCCOLLECT, 0);
    for (int steps = 0; finalized < COUNT && ending == BY_STEPS && steps < 100000; steps++) step_by_kib(L, 0);
    CHECK_INT(finalized, COUNT);
  }
  lua_close(L);
  CHECK_INT(finalized, COUNT);
  CHECK(ledger_settled(&ledger));

  int misplaced = 0;
  for (int turn = 0; turn < COUNT; turn++)
    misplaced += order[COUNT - 1 - turn] != (LUA_VERSION_NUM == 501 ? turn : number_at(turn));
  CHECK_INT(misplaced, 0);
}

int main(void) {
  for (Ending ending = 0; ending < ENDINGS; ending++)
    for (int is_generational = 0; is_generational <= (LUA_VERSION_NUM >= 504); is_generational++)
      run(ending, is_generational);
  return finish();
}
