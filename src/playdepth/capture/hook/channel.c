/* The Unix socket to Python. Messages wait in an outbox until a reply is needed. */
#include "hook.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int channel = -1;
static char *outbox;
static size_t used, capacity;

bool channel_open(void) {
    const char *path = getenv("PLAYDEPTH_CHANNEL");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path) return false;
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(channel, (struct sockaddr *)&address, sizeof address) == 0;
}

/* Room for a message's body, valid until the next message. */
void *channel_message(enum message kind, size_t size) {
    uint32_t header[] = {kind, size};
    size_t start = used + sizeof header;
    used = start + size;
    if (used > capacity && !(outbox = realloc(outbox, capacity = 2 * used))) abort();
    memcpy(outbox + start - sizeof header, header, sizeof header);
    return outbox + start;
}

static bool transfer(char *bytes, size_t size, bool sending) {
    while (size) {
        ssize_t done = sending ? send(channel, bytes, size, MSG_NOSIGNAL)
                               : recv(channel, bytes, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return false;
        bytes += done;
        size -= done;
    }
    return true;
}

/* Send the outbox and wait for Python's reply. False once Python has gone. */
bool channel_receive(void *reply, size_t size) {
    size_t waiting = used;
    used = 0;
    return transfer(outbox, waiting, true) && transfer(reply, size, false);
}
