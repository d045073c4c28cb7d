/* The machinery of error_classes.c. A row is tried once under each set of hardships, in a child
   process, so every trial starts from the same state and a crash is reported like any failure. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

/* `classes` has a letter for each argument of BY_ABI. `room` is the most that the call may push.
   `setup` pushes its operands before any hardship begins. */
#define ROW(export, classes, room, setup, ...)             \
  if (is_trial(#export, BY_ABI(classes[0], classes[1], classes[2]), __LINE__)) { \
    setup;                                                 \
    impose_hardships(L, room);                             \
    __VA_ARGS__;                                           \
    conclude(L);                                           \
  }

/* What every trial finds on the stack. */
enum { TABLE = 1, USERDATA, SCRIPT, LIBRARY, ITERATOR, CLOSURE, THREAD, TEXT, NUMBER, COUNTING, DOOMED, FIXTURES = DOOMED };

enum { REFUSING = 1, FINALIZER_DUE = 2, STACK_FULL = 4, STACK_AT_LIMIT = 8, INTERRUPT_PENDING = 16 };
static const char *const hardship_names[] = {"no memory", "finalizer due", "stack full", "stack at its limit",
                                             "interrupt pending"};
static const int hardship_sets[] = {
    0,          REFUSING,          FINALIZER_DUE,              FINALIZER_DUE | REFUSING,
    STACK_FULL, STACK_FULL | REFUSING, STACK_FULL | FINALIZER_DUE, STACK_AT_LIMIT,
    INTERRUPT_PENDING, INTERRUPT_PENDING | FINALIZER_DUE};

static Ledger ledger;
static struct {
  const char *export;
  char class;
  int line, hardships;
  int is_imposed, is_closed;
  int failed_finalizers;
  int finalizers_owed; /* objects that were given the metatable at COUNTING and are not yet finalized */
} trial;

static const char *listed[400];
static int listed_count;

/* The reference lacks these. */
static void (*interrupt)(lua_State *), (*clear_interrupt)(lua_State *);

static void report(const char *what, const char *detail) {
  fprintf(stderr, "line %d: %s ('%c') %s%s", trial.line, trial.export, trial.class, what, detail);
  for (int bit = 0; bit < 5; bit++)
    if (trial.hardships & 1 << bit) fprintf(stderr, " [%s]", hardship_names[bit]);
  fputc('\n', stderr);
}

static int may_raise(const char *message) {
  if (trial.class == '-' || !trial.is_imposed) return 0;
  if (trial.class == '!') return 1;
  if (strstr(message, "not enough memory")) return trial.hardships & REFUSING;
  if (strstr(message, "finalizer failed")) return LUA_VERSION_NUM < 504;
  /* A finalizer is a call, which may find no room or be interrupted. */
  if (LUA_VERSION_NUM < 504 && trial.hardships == (INTERRUPT_PENDING | FINALIZER_DUE)) return 1;
  return trial.class == 'e' && trial.hardships & INTERRUPT_PENDING && strstr(message, "interrupted");
}

static int judge_error(lua_State *L) {
  const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : luaL_typename(L, -1);
  /* The reference 5.2 pushes no message for a lack of memory. */
  if (IN_5_2(!is_perigee() && lua_status(L) == LUA_ERRMEM, 0)) message = "not enough memory";
  if (may_raise(message)) _exit(0);
  report("raised: ", message);
  _exit(1);
}

static int failing_finalizer(lua_State *L) {
  if (!trial.is_imposed) return 0;
  trial.failed_finalizers++;
  lua_pushvalue(L, lua_upvalueindex(1));
  return lua_error(L);
}

static int counting_finalizer(lua_State *L) { return trial.finalizers_owed--, 0; }

/* Leaves garbage with failing finalizers, and so much debt that the next safe point runs them. */
static void make_finalizers_due(lua_State *L) {
  set_step_multiplier(L, BY_ABI(1000, 1000000, 1000000));
  lua_gc(L, LUA_GCRESTART, 0);
  for (int i = 1; i <= 5000; i++) { /* a table that grows is no safe point */
    lua_pushboolean(L, 1);
    lua_rawseti(L, DOOMED, 100 + i);
  }
  lua_pushnil(L);
  lua_replace(L, DOOMED);
}

/* Reserves `slots`, and moves the operands up until only `room` of them are free. */
static void fill_stack(lua_State *L, int slots, int room) {
  int operands = lua_gettop(L) - FIXTURES;
  while (!lua_checkstack(L, slots)) slots--;
  lua_settop(L, FIXTURES + slots - room);
  for (int i = 1; i <= operands; i++) lua_pushvalue(L, FIXTURES + i);
}

static void impose_hardships(lua_State *L, int room) {
  /* The manuals let the auxiliary library assume a few free slots. */
  if (strncmp(trial.export, "lua_", 4) != 0) room += 5;
  if (trial.hardships & FINALIZER_DUE) make_finalizers_due(L);
  if (trial.hardships & STACK_FULL) fill_stack(L, 1000, room);
  if (trial.hardships & STACK_AT_LIMIT) fill_stack(L, BY_ABI(1000000, 1000000, 8000), room);
  if (trial.hardships & REFUSING) ledger.fail_from = ledger.requests + 1, ledger.fail_to = LONG_MAX;
  if (trial.hardships & INTERRUPT_PENDING) interrupt(L);
  trial.is_imposed = 1;
}

/* The call returned. The state must still work, and give everything back. */
static void conclude(lua_State *L) {
  trial.is_imposed = 0;
  ledger.fail_to = 0;
  CHECK(trial.class != '!');
  if (!trial.is_closed) {
    if (clear_interrupt) clear_interrupt(L);
    lua_checkstack(L, 100); /* 5.4.4 loses its place if the stack grows while lua_settop closes a slot */
    lua_settop(L, 0);
    CHECK_LUA(L, "return pcall(error, 'usable')", "false, usable");
    lua_close(L);
  }
  CHECK_INT(trial.finalizers_owed, 0);
  CHECK(ledger_settled(&ledger));
  if (failures) report("failed a check", "");
  _exit(failures != 0);
}

/* Returns 1 in each child. The parent returns 0 once all have ended, or one has failed. */
static int is_trial(const char *export, char class, int line) {
  listed[listed_count++] = trial.export = export;
  trial.class = class, trial.line = line;
  for (size_t i = 0; i < sizeof hardship_sets / sizeof *hardship_sets; i++) {
    trial.hardships = hardship_sets[i];
    if (trial.hardships & INTERRUPT_PENDING && !interrupt) continue;
    if (trial.hardships & STACK_AT_LIMIT && class != '-') continue;
    pid_t child = fork();
    if (child == 0) return failures = 0, 1;
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) report("died: ", strsignal(WTERMSIG(status)));
    if (status != 0) return failures++, 0;
  }
  return 0;
}

static int is_listed(const char *name) {
  for (int i = 0; i < listed_count; i++)
    if (strcmp(listed[i], name) == 0) return 1;
  return 0;
}

/* Reads the dynamic symbols of the library under test. */
static void check_every_export_is_listed(void) {
  Dl_info library;
  struct stat file;
  CHECK(dladdr(find_export("lua_newstate"), &library));
  int descriptor = open(library.dli_fname, O_RDONLY), exports = 0;
  CHECK(fstat(descriptor, &file) == 0);
  const char *image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const Elf64_Ehdr *header = (const void *)image;
  const Elf64_Shdr *sections = (const void *)(image + header->e_shoff), *table = sections;
  while (table->sh_type != SHT_DYNSYM) table++;
  const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
    if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC || symbols[i].st_shndx == SHN_UNDEF) continue;
    const char *name = image + sections[table->sh_link].sh_offset + symbols[i].st_name;
    if (name[0] == '_') continue; /* the linker's own */
    exports++;
    if (!is_listed(name)) CHECK_STR(name, "an export that has a row");
  }
  CHECK(exports > 100);
}
