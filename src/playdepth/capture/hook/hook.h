/* A library preloaded into a game. It reports what each frame draws, and obeys Python's orders.
 * This is what opengl/ and vulkan/ share. The messages are mirrored in ../wire.py. */
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* What Python wants of one frame. It may order several frames ahead. */
struct orders {
    int64_t step; /* nanoseconds that each frame adds to the clock; negative for real time */
    int mode;
    int width, height;           /* only passes of this size are numbered */
    int depth_pass, colour_pass; /* the numbers of the passes to read back, or -1 */
    int padding;
};
enum mode { SKIP, PLAY, DESCRIBE, EDIT };

/* A run of draws with the same state, a clear of the depth buffer, or a blit.
 * Depth functions and blend factors have OpenGL's numbers. */
struct pass {
    struct state {
        int action, framebuffer, viewport[4];
        int depth_test, blend, fixed_perspective;
        float depth_range[2];
    } state;
    int colour, depth, source_colour, source_depth; /* a number for each image */
    int draw_buffer, colour_bits, depth_function;
    int zero_to_one, upper_left, top_first, turns, draws, writes;
    float sample[2]; /* where in its pixel the first sample lies */
};
enum action { DRAW, CLEAR, BLIT };
enum { WINDOW = 0, NO_IMAGE = -1 };

/* Pixels are float depth, BGRA, or depth in the low 16 or 24 bits of an integer. */
enum message { PASS, UNIFORM, QUESTION, DEPTH, COLOUR, SWAP, DEPTH16, DEPTH24, LOST };

enum { MAX_FLOATS = 256, NAME_SIZE = 32 }; /* of one uniform */

/* Work for the courier thread before it sends a frame: to wait for the GPU, and to fill the room
 * that was reserved in the frame's bytes. If it returns false, the frame is lost. */
struct errand {
    bool (*run)(struct errand *self, char *bytes);
    struct errand *next;
};

/* channel.c */
bool channel_open(void);
size_t channel_reserve(enum message kind, size_t size);
void channel_message(enum message kind, const void *body, size_t size);
size_t channel_uniform(const char *name, const float *values, int count);
void channel_errand(struct errand *errand);
void channel_lose_frame(void);
void channel_post(void);
void channel_drain(int most_milliseconds);
void channel_ask_about(const char *name, const float *values, int count);
void channel_ask(const struct pass *draw);
bool channel_has_orders(void);
bool channel_receive(void *reply, size_t size);

/* endings.c */
void watch_for_endings(void);

/* frame.c */
enum { READ_DEPTH = 1, READ_COLOUR = 2 };
extern struct orders orders;
extern struct pass pass;
bool frame_claim(void);
void frame_end(void);
void frame_begin(void);
bool pass_continues(const struct state *state);
void pass_begin(struct pass next);
bool pass_add_draw(bool writes_depth);
bool pass_is_edited(void);
int pass_end(void);

/* clock.c */
extern __thread bool on_render_thread __attribute__((tls_model("initial-exec")));
void clock_next_frame(int64_t step);

/* opengl/intercept.c */
void *next_function(const char *name);

/* A game cannot go on without memory, and neither can we. */
static inline void *resized(void *memory, size_t size) {
    if (!(memory = realloc(memory, size ?: 1))) abort();
    return memory;
}

static inline void *zeroed(size_t size) { return memset(resized(NULL, size), 0, size); }

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
