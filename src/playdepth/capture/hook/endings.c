/* A game that quits or crashes first lets the courier send the frames that it has finished. */
#include "hook.h"

#include <signal.h>
#include <unistd.h>

enum { MILLISECONDS_TO_WAIT = 2000 };
static const int CRASHES[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

static pid_t owner; /* a forked child has no courier to wait for */

static void before_exit(void) {
    if (getpid() == owner) channel_drain(MILLISECONDS_TO_WAIT);
}

static void on_crash(int number) {
    before_exit();
    signal(number, SIG_DFL);
    raise(number);
}

/* A game's own handlers are left alone: Wine and Mono recover from such signals all the time. */
void watch_for_endings(void) {
    owner = getpid();
    atexit(before_exit);
    for (int i = 0; i < COUNT(CRASHES); i++) {
        struct sigaction action;
        if (!sigaction(CRASHES[i], NULL, &action) && action.sa_handler == SIG_DFL)
            signal(CRASHES[i], on_crash);
    }
}
