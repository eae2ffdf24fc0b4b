/* Cuts a frame into passes, numbers them and reports each, in the same way for both APIs. */
#include "hook.h"

struct orders orders = {.mode = PLAY};
struct pass pass;

static bool pass_is_open, first_on_target;
static int numbered, last_target;

/* The first API to show a frame is the game's, and its thread is the render thread.
 * So OpenGL on top of Vulkan is captured as OpenGL. True for that first call alone. */
bool frame_claim(void) {
    static bool claimed;
    if (__atomic_test_and_set(&claimed, __ATOMIC_RELAXED) || !channel_open()) return false;
    return on_render_thread = true;
}

void frame_end(void) {
    channel_reserve(SWAP, 0);
    channel_post();
}

/* The game waits here if Python has not ordered this frame yet. */
void frame_begin(void) {
    if (!channel_receive(&orders, sizeof orders)) orders = (struct orders){-1, .mode = PLAY};
    clock_next_frame(orders.step);
    numbered = 0;
    last_target = NO_IMAGE;
}

/* A target's first draw stands alone: it may be the finished picture, and the next the HUD. */
bool pass_continues(const struct state *state) {
    return pass_is_open && !first_on_target && !memcmp(state, &pass.state, sizeof *state);
}

void pass_begin(struct pass next) {
    pass = next;
    pass_is_open = true;
    first_on_target = pass.colour != last_target;
    if (pass.state.action != CLEAR) last_target = pass.colour;
}

/* True for the draws whose uniforms are to be reported: numbers 1, 2, 4, 8... */
bool pass_add_draw(bool writes_depth) {
    pass.draws++;
    pass.writes += pass.state.depth_test && writes_depth;
    return pass.state.depth_test && !(pass.draws & (pass.draws - 1));
}

static bool has_ordered_size(void) {
    return pass.state.viewport[2] == orders.width && pass.state.viewport[3] == orders.height;
}

bool pass_is_edited(void) { return orders.mode == EDIT && has_ordered_size(); }

/* Report the open pass, if any, and say what the caller must read back of it. */
int pass_end(void) {
    if (!pass_is_open) return 0;
    pass_is_open = false;
    channel_message(PASS, &pass, sizeof pass);
    if (!has_ordered_size()) return 0;
    int number = numbered++;
    return READ_DEPTH * (number == orders.depth_pass) |
           READ_COLOUR * (number == orders.colour_pass);
}
