/* The OpenGL hook. It stands in for the driver's functions, and asks the driver about each draw. */
#pragma once
#include "../hook.h"

#include "gl.h"

/* draws.c */
extern bool compiling_list;
bool skipping(void);
void before_draw(void);
void after_draw(void);
void end_pass(void);
void on_depth_clear(void);
void on_blit(int x, int y, int width, int height, unsigned mask);
void on_swap(void);
void before_context_ends(void);

/* uniforms.c */
void read_uniforms(bool single_vectors);
void report_uniforms(void);
void edit_uniforms(void);
void restore_uniforms(void);

/* pixels.c */
void report_pixels(enum message kind);

/* copies.c */
void copy_begin(size_t size);
void copy_end(enum message kind);
void copies_hand_over(bool wait);
