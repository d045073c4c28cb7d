/*
 * probe states COUNT
 *
 * Prints the resident memory of COUNT live states with their libraries, which a process must
 * measure of itself. Like the host, it is built once against the system's headers and reports on
 * stderr the library that it is running on.
 */
#define _GNU_SOURCE
#include <string.h>
#include <unistd.h>

#include "support.h"

static long resident_kib(void) {
  long pages;
  FILE *statm = fopen("/proc/self/statm", "r");
  if (!statm || fscanf(statm, "%*s %ld", &pages) != 1) die("cannot read /proc/self/statm");
  fclose(statm);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void print_states(long count) {
  lua_State **states = count > 0 ? calloc((size_t)count, sizeof *states) : NULL;
  if (!states) die("bad count of states");
  long before = resident_kib();
  for (long i = 0; i < count; i++) states[i] = with_libs(luaL_newstate());
  printf("resident_kib %ld\n", resident_kib() - before);
  for (long i = 0; i < count; i++) lua_close(states[i]);
  free(states);
}

int main(int argc, char **argv) {
  report_library();
  if (argc == 3 && strcmp(argv[1], "states") == 0) print_states(atol(argv[2]));
  else die("usage: probe states COUNT");
  return EXIT_SUCCESS;
}
