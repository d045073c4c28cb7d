/* The variadic exports, which stable Rust cannot define. Each hands its arguments to variadic.rs,
   which reads them through the functions here. */
#include <stdarg.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

typedef struct {
  va_list first, next;
} Items;

/* An error leaves these functions without their `va_end`, which does nothing on our platforms. */
#define FORWARD(type, function, start) \
  Items items;                         \
  start;                               \
  va_copy(items.next, items.first);    \
  type result = function;              \
  va_end(items.next);                  \
  va_end(items.first);                 \
  return result

const char *perigee_push_formatted(void *state, const char *format, Items *items);
int perigee_raise_formatted(void *state, const char *format, Items *items);
int perigee_control_collector(void *state, int option, Items *items);

const char *perigee_lua_pushfstring(void *state, const char *format, ...) {
  FORWARD(const char *, perigee_push_formatted(state, format, &items), va_start(items.first, format));
}

const char *perigee_lua_pushvfstring(void *state, const char *format, va_list given) {
  FORWARD(const char *, perigee_push_formatted(state, format, &items), va_copy(items.first, given));
}

int perigee_luaL_error(void *state, const char *format, ...) {
  FORWARD(int, perigee_raise_formatted(state, format, &items), va_start(items.first, format));
}

int perigee_lua_gc(void *state, int option, ...) {
  FORWARD(int, perigee_control_collector(state, option, &items), va_start(items.first, option));
}

void perigee_rewind(Items *items) {
  va_end(items->next);
  va_copy(items->next, items->first);
}

int perigee_next_int(Items *items) { return va_arg(items->next, int); }
long long perigee_next_integer(Items *items) { return va_arg(items->next, long long); }
size_t perigee_next_size(Items *items) { return va_arg(items->next, size_t); }
double perigee_next_double(Items *items) { return va_arg(items->next, double); }
const void *perigee_next_pointer(Items *items) { return va_arg(items->next, const void *); }
