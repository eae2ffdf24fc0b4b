/* A library preloaded into a game. It reports what each frame draws, and obeys Python's orders.
 * The messages are mirrored in ../wire.py. */
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "gl.h"

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* What Python wants of the next frame. */
struct orders {
    int64_t step; /* nanoseconds that each frame adds to the clock; negative for real time */
    int mode;
    int width, height;           /* only passes of this size are numbered */
    int depth_pass, colour_pass; /* the numbers of the passes to read back, or -1 */
    int padding;
};
enum mode { SKIP, PLAY, DESCRIBE, EDIT };

/* A run of draws with the same state, a clear of the depth buffer, or a blit. */
struct pass {
    struct state {
        int action, framebuffer, viewport[4];
        int depth_test, blend, fixed_perspective;
        float depth_range[2];
    } state;
    int colour, depth, source_colour, source_depth; /* images: see image_at */
    int draw_buffer, colour_bits, depth_function, zero_to_one, upper_left, draws, writes;
    float sample[2]; /* where in its pixel the first sample lies */
};
enum action { DRAW, CLEAR, BLIT };
enum { WINDOW = 0, NO_IMAGE = -1 };

enum message { PASS, UNIFORM, QUESTION, DEPTH, COLOUR, SWAP };

/* intercept.c */
void *next_function(const char *name);

/* channel.c */
bool channel_open(void);
void *channel_message(enum message kind, size_t size);
bool channel_receive(void *reply, size_t size);

/* frame.c */
extern __thread bool on_render_thread __attribute__((tls_model("initial-exec")));
extern bool compiling_list;
bool skipping(void);
void before_draw(void);
void after_draw(void);
void end_pass(void);
void on_depth_clear(void);
void on_blit(int x, int y, int width, int height, unsigned mask);
void on_swap(void);

/* uniforms.c */
void report_uniforms(bool single_vectors);
void edit_uniforms(void);
void restore_uniforms(void);

/* pixels.c */
void report_pixels(const struct pass *pass, enum message kind);

/* clock.c */
void clock_next_frame(int64_t step);
