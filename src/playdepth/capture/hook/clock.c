/* The render thread's clock. Other threads, such as sound and loading, keep real time. */
#include "hook.h"

#include <errno.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define REAL(name) ({ static __typeof__(name) *real; real ?: (real = next_function(#name)); })

/* A game that asks this often within one frame is waiting for time to pass, so it must. */
enum { PATIENCE = 1000 };

__thread bool on_render_thread;

static int64_t step = -1;
static int64_t held; /* the game's time while the clock is stepped */
static int64_t lead; /* how far the game is ahead while it runs in real time */
static int64_t origins[CLOCK_BOOTTIME + 1];
static int requests;

static int64_t nanoseconds(const struct timespec *t) { return t->tv_sec * SECOND + t->tv_nsec; }

static int64_t real_time(clockid_t clock) {
    struct timespec now = {0};
    REAL(clock_gettime)(clock, &now);
    return nanoseconds(&now);
}

static bool is_virtual(clockid_t clock) {
    return on_render_thread && clock >= 0 && clock < COUNT(origins) && origins[CLOCK_REALTIME] &&
           clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

static int64_t game_time(void) { return step < 0 ? real_time(CLOCK_MONOTONIC) + lead : held; }

void clock_next_frame(int64_t new_step) {
    if (!origins[CLOCK_REALTIME]) {
        int64_t start = real_time(CLOCK_MONOTONIC);
        for (int clock = 0; clock < COUNT(origins); clock++)
            origins[clock] = real_time(clock) - start;
    }
    held = game_time() + (new_step > 0 ? new_step : 0);
    lead = held - real_time(CLOCK_MONOTONIC);
    step = new_step;
    requests = 0;
}

static bool patience_is_over(void) {
    if (requests <= PATIENCE) requests++;
    return step < 0 || requests > PATIENCE;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!is_virtual(clock)) return REAL(clock_gettime)(clock, time);
    if (patience_is_over()) held += 1000;
    int64_t now = game_time() + origins[clock];
    *time = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}

EXPORT int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    int result = REAL(gettimeofday)(time, zone);
    struct timespec now;
    if (is_virtual(CLOCK_REALTIME) && !clock_gettime(CLOCK_REALTIME, &now))
        TIMESPEC_TO_TIMEVAL(time, &now);
    return result;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *request,
                           struct timespec *remaining) {
    if (!is_virtual(clock)) return REAL(clock_nanosleep)(clock, flags, request, remaining);
    int64_t length = nanoseconds(request);
    if (flags & TIMER_ABSTIME) length -= game_time() + origins[clock];
    if (length <= 0 || !patience_is_over()) return 0;
    held += length;
    struct timespec wait = {length / SECOND, length % SECOND};
    return REAL(clock_nanosleep)(clock, 0, &wait, remaining);
}

EXPORT int nanosleep(const struct timespec *request, struct timespec *remaining) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, request, remaining);
    if (error) errno = error;
    return error ? -1 : 0;
}

EXPORT int usleep(useconds_t length) {
    return nanosleep(&(struct timespec){length / 1000000, length % 1000000 * 1000}, NULL);
}
