/* A timer that breaks in on the program: by a signal, or on Windows from another thread. */
#include <signal.h>
#include <sys/time.h>

#include "check.h"

#ifdef _WIN32

static void CALLBACK ring(void *handler, BOOLEAN has_expired) { ((void (*)(int))handler)(0); }

/* Has `handler` called once after this time, unless that is zero. It replaces an earlier timer. */
static void set_timer(void (*handler)(int), long microseconds) {
  static HANDLE timer;
  if (timer) DeleteTimerQueueTimer(NULL, timer, INVALID_HANDLE_VALUE), timer = NULL;
  if (microseconds) CHECK(CreateTimerQueueTimer(&timer, NULL, ring, (void *)handler, microseconds / 1000, 0, 0));
}

#else

static void set_timer(void (*handler)(int), long microseconds) {
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

#endif
