/* The Unix socket to Python. A frame's messages are gathered in a parcel, which a courier thread
 * completes and sends while the game draws on. */
#include "hook.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

struct parcel {
    char *bytes;
    size_t used, capacity;
    struct errand *errands;
    bool lost;
    struct parcel *next;
};

static int channel = -1;
static struct parcel *frame, question;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t more_posted = PTHREAD_COND_INITIALIZER;
static struct parcel *_Atomic posted, *spare; /* two lists; the first is the oldest */

static bool transfer(void *start, size_t size, bool sending) {
    for (char *bytes = start; size;) {
        ssize_t done = sending ? send(channel, bytes, size, MSG_NOSIGNAL)
                               : recv(channel, bytes, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return false;
        bytes += done;
        size -= done;
    }
    return true;
}

/* Add a message, and return where its body goes. */
static size_t reserve(struct parcel *parcel, enum message kind, size_t size) {
    uint32_t header[] = {kind, size};
    size_t start = parcel->used + sizeof header;
    parcel->used = start + size;
    if (parcel->used > parcel->capacity)
        parcel->bytes = resized(parcel->bytes, parcel->capacity = 2 * parcel->used);
    memcpy(parcel->bytes + start - sizeof header, header, sizeof header);
    return start;
}

static void add(struct parcel *parcel, enum message kind, const void *body, size_t size) {
    size_t start = reserve(parcel, kind, size);
    memcpy(parcel->bytes + start, body, size);
}

static size_t add_uniform(struct parcel *parcel, const char *name, const float *values, int count) {
    size_t start = reserve(parcel, UNIFORM, NAME_SIZE + count * sizeof(float));
    memset(parcel->bytes + start, 0, NAME_SIZE);
    memcpy(parcel->bytes + start, name, strnlen(name, NAME_SIZE));
    if (values) memcpy(parcel->bytes + start + NAME_SIZE, values, count * sizeof(float));
    return start + NAME_SIZE;
}

static void deliver(struct parcel *parcel) {
    for (struct errand *errand; (errand = parcel->errands);) {
        parcel->errands = errand->next; /* first, because a finished errand may be used again */
        parcel->lost |= !errand->run(errand, parcel->bytes);
    }
    if (parcel->lost) {
        parcel->used = 0;
        reserve(parcel, LOST, 0);
    }
    uint32_t size = parcel->used;
    if (transfer(&size, sizeof size, true)) transfer(parcel->bytes, size, true);
    parcel->used = parcel->lost = 0;
}

static void *courier(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        while (!posted) pthread_cond_wait(&more_posted, &lock);
        struct parcel *parcel = posted;
        pthread_mutex_unlock(&lock);
        deliver(parcel);
        pthread_mutex_lock(&lock);
        posted = parcel->next;
        parcel->next = spare;
        spare = parcel;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

bool channel_open(void) {
    const char *path = getenv("PLAYDEPTH_CHANNEL");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path) return false;
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(channel, (struct sockaddr *)&address, sizeof address)) return false;
    frame = zeroed(sizeof *frame);
    watch_for_endings();

    /* The game's signal handlers, Wine's above all, expect the game's own threads. */
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, courier, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error;
}

/* Room in the frame for an errand to fill. */
size_t channel_reserve(enum message kind, size_t size) { return reserve(frame, kind, size); }

void channel_message(enum message kind, const void *body, size_t size) {
    add(frame, kind, body, size);
}

/* Without `values`, an errand must write them at the place returned. */
size_t channel_uniform(const char *name, const float *values, int count) {
    return add_uniform(frame, name, values, count);
}

void channel_errand(struct errand *errand) {
    errand->next = frame->errands;
    frame->errands = errand;
}

void channel_lose_frame(void) { frame->lost = true; }

/* Hand the frame to the courier. Python's orders bound how many can be waiting. */
void channel_post(void) {
    pthread_mutex_lock(&lock);
    struct parcel *last = posted;
    while (last && last->next) last = last->next;
    frame->next = NULL;
    if (last) last->next = frame;
    else posted = frame;
    if ((frame = spare)) spare = frame->next;
    else frame = zeroed(sizeof *frame);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&more_posted);
}

/* Wait until every posted frame is sent. It takes no lock, so a signal handler may call it. */
void channel_drain(int most_milliseconds) {
    for (int i = 0; posted && i < most_milliseconds; i++) poll(NULL, 0, 1);
}

void channel_ask_about(const char *name, const float *values, int count) {
    add_uniform(&question, name, values, count);
}

/* Python replies with any number of (a uniform's index, its new values), then -1. It has received
 * all earlier frames before it orders one with questions, so the courier is not in the way. */
void channel_ask(const struct pass *draw) {
    add(&question, QUESTION, draw, sizeof *draw);
    deliver(&question);
}

bool channel_has_orders(void) { return poll(&(struct pollfd){channel, POLLIN}, 1, 0) > 0; }

/* False once Python has gone. */
bool channel_receive(void *reply, size_t size) { return transfer(reply, size, false); }
