/* With mode "B" a chunk's code, lines and long strings stay in the host's buffer, which may be read-only.
   contract-abi: 5.5 */
#include "ledger.h"

#ifndef _WIN32
#include <sys/mman.h>
#endif

enum { ROOM = 1 << 20, STATEMENTS = 5000, TEXT_LENGTH = 20000 };

static Ledger ledger;
static char *image;
static size_t size;

static int set_writable(int is_writable) {
  return ON_WINDOWS(VirtualProtect(image, ROOM, is_writable ? PAGE_READWRITE : PAGE_READONLY, &(DWORD){0}),
                    !mprotect(image, ROOM, PROT_READ | (is_writable ? PROT_WRITE : 0)));
}

static int append(lua_State *L, const void *piece, size_t length, void *data) {
  if (length) memcpy(image + size, piece, length);
  size += length;
  return 0;
}

static void make_image(int strip) {
  lua_State *L = open_state();
  CHECK(!luaL_dostring(L, "return load('local n, fail = 0, ...\\n' .. ('n = n + 1\\n'):rep(5000)"
                          ".. 'if fail then return n.x end\\n'"
                          ".. 'local function text() return \"' .. ('t'):rep(20000) .. '\" end\\n'"
                          ".. 'for i = 1, 1000 do n = n + i % 2 end return n, text()', '=image')"));
  size = 0;
  CHECK(set_writable(1) && lua_dump(L, append, NULL, strip) == 0);
  CHECK(set_writable(0));
  lua_close(L);
}

/* Runs the function on the stack in every way, and gives the address of its long string. */
static const char *check_function(lua_State *L, int is_stripped) {
  lua_setglobal(L, "f");
  CHECK_LUA(L, "collectgarbage() for _ = 1, 5 do f() end local n, text = f() return n, text == ('t'):rep(20000)",
            "5500, true");
  CHECK_LUA(L, "f(true)",
            is_stripped ? "error: ?:?: attempt to index a number value"
                        : "error: image:5002: attempt to index a number value (local 'n')");
  if (!is_stripped)
    CHECK_LUA(L,
              "local last = 0 debug.sethook(function(_, line) if line == last + 1 then last = line end end, 'l') "
              "f() debug.sethook() return last, debug.getinfo(f, 'L').activelines[2500]",
              "5004, true");
  lua_pushboolean(L, is_stripped);
  lua_setglobal(L, "strip");
  CHECK_LUA(L, "return (load(string.dump(f, strip))())", "5500");
  CHECK(!luaL_dostring(L, "return string.dump(f, strip), select(2, f())"));
  CHECK_INT(lua_rawlen(L, 1), size);
  const char *text = lua_tostring(L, 2);
  lua_settop(L, 0);
  return text;
}

static size_t bytes_to_load(lua_State *L, const char *mode) {
  lua_gc(L, LUA_GCCOLLECT);
  size_t before = ledger.bytes;
  CHECK_INT(luaL_loadbufferx(L, image, size, "=image", mode), LUA_OK);
  lua_gc(L, LUA_GCCOLLECT);
  return ledger.bytes > before ? ledger.bytes - before : 0;
}

static const char *read_piece(lua_State *L, void *position, size_t *length) {
  size_t *at = position;
  *length = size - *at < 1001 ? size - *at : 1001;
  *at += *length;
  return image + *at - *length;
}

int main(void) {
  image = ON_WINDOWS(VirtualAlloc(NULL, ROOM, MEM_COMMIT, PAGE_READONLY),
                     mmap(NULL, ROOM, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int strip = 0; strip < 2; strip++) {
    static _Alignas(16) char shifted[ROOM];
    make_image(strip);
    lua_State *L = prepare(lua_newstate(ledger_alloc, &ledger));
    CHECK(bytes_to_load(L, "B") < 2000);
    const char *text = check_function(L, strip);
    CHECK(text > image && text < image + size);

    CHECK(bytes_to_load(L, "b") > 4 * STATEMENTS + TEXT_LENGTH);
    text = check_function(L, strip);
    CHECK(text < image || text > image + size);

    /* The reference needs one aligned piece. Perigee copies what it cannot use in place. */
    if (is_perigee()) {
      size_t position = 0;
      CHECK_INT(luaL_loadbufferx(L, memcpy(shifted + 1, image, size), size, "=image", "B"), LUA_OK);
      check_function(L, strip);
      CHECK_INT(lua_load(L, read_piece, &position, "=image", "B"), LUA_OK);
      check_function(L, strip);
    }

    for (size_t cut = 1; cut < size; cut += 1 + cut / 8) {
      CHECK_INT(luaL_loadbufferx(L, image, cut, "=image", "B"), LUA_ERRSYNTAX);
      CHECK(strstr(lua_tostring(L, 1), "image: bad binary format (truncated "));
      lua_settop(L, 0);
    }
    CHECK_INT(luaL_loadbufferx(L, "x = 1", 5, "=text", "B"), LUA_ERRSYNTAX);
    CHECK_INT(luaL_loadbufferx(L, "x = 1", 5, "=text", "Bt"), LUA_OK);
    CHECK_STACK(L, "attempt to load a text chunk (mode is 'B'), function");
    /* A script cannot promise that its string lasts. */
    CHECK_LUA(L, "load(string.dump(f), 'name', 'B')", "error: src:1: bad argument #3 to 'load' (invalid mode)");
    lua_close(L);
    CHECK(ledger_settled(&ledger));
  }
  return finish();
}
