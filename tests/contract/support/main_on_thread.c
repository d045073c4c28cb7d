/* Linked with `-Wl,--wrap=main`, it runs a program on a thread with the C library's default stack. */
#define _XOPEN_SOURCE 700
#include <pthread.h>
#include <signal.h>
#include <stddef.h>

int __real_main(int count, char **arguments);

static int count, status = 1;

static void *run(void *arguments) { return status = __real_main(count, arguments), NULL; }

int __wrap_main(int given, char **arguments) {
  pthread_t thread;
  sigset_t all;
  count = given;
  if (pthread_create(&thread, NULL, run, arguments)) return 1;
  /* A handler must interrupt the program, and not run beside it. */
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  return pthread_join(thread, NULL) || status;
}
