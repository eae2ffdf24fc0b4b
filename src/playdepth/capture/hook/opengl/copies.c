/* Pixel buffers. The driver fills one while the game draws on, and the courier empties it.
 * Only the render thread has a context, so it is the one to map them, when a frame ends. */
#include "opengl.h"

#include <semaphore.h>

static struct copy {
    struct errand errand;
    _Atomic enum { IDLE, FILLING, OVERDUE, MAPPED } stage;
    int buffer;
    void *fence; /* also tells whether `buffer` belongs to the present context */
    size_t size, place;
    const void *pixels;
    sem_t ready;
    struct copy *next;
} *copies, *current;

static bool empty(struct errand *errand, char *bytes) {
    struct copy *copy = (struct copy *)errand;
    sem_wait(&copy->ready);
    bool readable = copy->pixels;
    if (readable) memcpy(bytes + copy->place, copy->pixels, copy->size);
    copy->stage = IDLE;
    return readable;
}

static struct copy *idle_copy(void) {
    for (struct copy *copy = copies; copy; copy = copy->next)
        if (copy->stage == IDLE) return copy;
    struct copy *copy = zeroed(sizeof *copy);
    *copy = (struct copy){{empty}, .next = copies};
    sem_init(&copy->ready, 0, 0);
    return copies = copy;
}

/* Bind a buffer for glReadPixels to fill. */
void copy_begin(size_t size) {
    struct copy *copy = current = idle_copy();
    if (!gl.IsSync(copy->fence)) {
        gl.GenBuffers(1, &copy->buffer);
        copy->fence = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        copy->size = 0;
        copy->pixels = NULL;
    }
    gl.BindBuffer(GL_PIXEL_PACK_BUFFER, copy->buffer);
    if (copy->pixels) gl.UnmapBuffer(GL_PIXEL_PACK_BUFFER);
    if (copy->size != size) gl.BufferData(GL_PIXEL_PACK_BUFFER, size, NULL, GL_STREAM_READ);
    copy->size = size;
    copy->pixels = NULL;
}

void copy_end(enum message kind) {
    gl.DeleteSync(current->fence);
    current->fence = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    current->place = channel_reserve(kind, current->size);
    current->stage = FILLING;
    channel_errand(&current->errand);
}

static void map(struct copy *copy) {
    int bound = gl_integer(GL_PIXEL_PACK_BUFFER_BINDING);
    gl.BindBuffer(GL_PIXEL_PACK_BUFFER, copy->buffer);
    copy->pixels = gl.MapBufferRange(GL_PIXEL_PACK_BUFFER, 0, copy->size, GL_MAP_READ_BIT);
    gl.BindBuffer(GL_PIXEL_PACK_BUFFER, bound);
}

/* Give the courier the buffers that are full. Unless it must `wait`, the rest get one more frame.
 */
void copies_hand_over(bool wait) {
    for (struct copy *copy = copies; copy; copy = copy->next) {
        if (copy->stage != FILLING && copy->stage != OVERDUE) continue;
        if (gl.IsSync(copy->fence)) {
            if (!wait && copy->stage == FILLING &&
                gl.ClientWaitSync(copy->fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) ==
                    GL_TIMEOUT_EXPIRED) {
                copy->stage = OVERDUE;
                continue;
            }
            map(copy);
        }
        copy->stage = MAPPED;
        sem_post(&copy->ready);
    }
}
