/* Cuts a frame into passes and reports each. */
#include "hook.h"

struct gl gl;
__thread bool on_render_thread;
bool compiling_list;

static struct orders orders = {.mode = PLAY};
static struct pass pass;
static bool pass_is_open, first_on_target;
static int numbered, last_target;

static bool describing(void) {
    return on_render_thread && orders.mode >= DESCRIBE && !compiling_list;
}

bool skipping(void) { return on_render_thread && orders.mode == SKIP && !compiling_list; }

static int texture_image(int name) { return name ? 2 * name + 1 : NO_IMAGE; }

/* A number for an attached image. Textures are odd and renderbuffers even. */
static int image_at(unsigned target, unsigned attachment) {
    bool drawing = target == GL_DRAW_FRAMEBUFFER;
    if (!gl_integer(drawing ? GL_DRAW_FRAMEBUFFER_BINDING : GL_READ_FRAMEBUFFER_BINDING))
        return WINDOW;
    int type = gl_attachment(target, attachment, GL_ATTACHMENT_OBJECT_TYPE);
    if (!type) return NO_IMAGE;
    int name = gl_attachment(target, attachment, GL_ATTACHMENT_OBJECT_NAME);
    return type == GL_TEXTURE ? texture_image(name) : 2 * name;
}

static int first_texture(void) {
    int unit = gl_integer(GL_ACTIVE_TEXTURE);
    gl.ActiveTexture(GL_TEXTURE0);
    int name = gl_integer(GL_TEXTURE_BINDING_2D);
    gl.ActiveTexture(unit);
    return texture_image(name);
}

static struct state current_state(enum action action) {
    struct state state = {action, .framebuffer = gl_integer(GL_DRAW_FRAMEBUFFER_BINDING)};
    float projection[16] = {0};
    gl.GetIntegerv(GL_VIEWPORT, state.viewport);
    gl.GetFloatv(GL_DEPTH_RANGE, state.depth_range);
    if (gl_has_fixed_function()) gl.GetFloatv(GL_PROJECTION_MATRIX, projection);
    state.fixed_perspective = projection[3] || projection[7] || projection[11];
    state.depth_test = gl_integer(GL_DEPTH_TEST) && gl_integer(GL_DEPTH_FUNC) != GL_ALWAYS;
    if (!state.depth_test && gl_integer(GL_BLEND)) state.blend = gl_integer(GL_BLEND_DST_RGB);
    return state;
}

static void begin_pass(struct state state) {
    end_pass();
    unsigned buffer = gl_integer(GL_DRAW_BUFFER);
    pass = (struct pass){
        state,
        .draw_buffer = buffer,
        .colour = image_at(GL_DRAW_FRAMEBUFFER, buffer),
        .depth = image_at(GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT),
        .source_colour = first_texture(),
        .source_depth = NO_IMAGE,
        .colour_bits = gl_attachment(GL_DRAW_FRAMEBUFFER, buffer, GL_ATTACHMENT_GREEN_SIZE),
        .depth_function = gl_integer(GL_DEPTH_FUNC),
        .zero_to_one = gl_integer(GL_CLIP_DEPTH_MODE) == GL_ZERO_TO_ONE,
        .upper_left = gl_integer(GL_CLIP_ORIGIN) == GL_UPPER_LEFT,
        .sample = {0.5, 0.5},
    };
    if (gl_integer(GL_SAMPLES)) gl.GetMultisamplefv(GL_SAMPLE_POSITION, 0, pass.sample);
    pass_is_open = true;
    first_on_target = pass.colour != last_target;
    if (state.action != CLEAR) last_target = pass.colour;
}

void end_pass(void) {
    if (!describing() || !pass_is_open) return;
    pass_is_open = false; /* first, because reading back may come through the hooks */
    memcpy(channel_message(PASS, sizeof pass), &pass, sizeof pass);
    if (pass.state.viewport[2] == orders.width && pass.state.viewport[3] == orders.height) {
        if (numbered == orders.depth_pass) report_pixels(&pass, DEPTH);
        if (numbered == orders.colour_pass) report_pixels(&pass, COLOUR);
        numbered++;
    }
    gl_forget_errors();
}

void before_draw(void) {
    if (!describing()) return;
    struct state state = current_state(DRAW);
    /* A target's first draw stands alone: it may be the finished picture, and the next the HUD. */
    if (!pass_is_open || first_on_target || memcmp(&state, &pass.state, sizeof state))
        begin_pass(state);
    pass.draws++;
    pass.writes += state.depth_test && gl_integer(GL_DEPTH_WRITEMASK);
    bool sampled = state.depth_test && !(pass.draws & (pass.draws - 1)); /* draws 1, 2, 4... */
    bool editing = orders.mode == EDIT && state.viewport[2] == orders.width &&
                   state.viewport[3] == orders.height;
    if (sampled || editing) report_uniforms(pass.draws == 1);
    if (editing) {
        memcpy(channel_message(QUESTION, sizeof pass), &pass, sizeof pass);
        edit_uniforms();
    }
    gl_forget_errors();
}

void after_draw(void) {
    if (describing()) restore_uniforms();
}

void on_depth_clear(void) {
    if (!describing()) return;
    begin_pass(current_state(CLEAR));
    end_pass();
}

/* Called after the blit, so that the pass can be read back with its result. */
void on_blit(int x, int y, int width, int height, unsigned mask) {
    if (!describing()) return;
    int framebuffer = gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    begin_pass((struct state){BLIT, framebuffer, .viewport = {x, y, width, height}});
    pass.source_colour = image_at(GL_READ_FRAMEBUFFER, gl_integer(GL_READ_BUFFER));
    if (!(mask & GL_COLOR_BUFFER_BIT)) pass.colour = last_target = NO_IMAGE;
    if (mask & GL_DEPTH_BUFFER_BIT)
        pass.source_depth = image_at(GL_READ_FRAMEBUFFER, GL_DEPTH_ATTACHMENT);
    end_pass();
}

/* The first thread to show a frame is the render thread. */
void on_swap(void) {
    static bool claimed;
    if (!__atomic_test_and_set(&claimed, __ATOMIC_RELAXED) && channel_open()) {
#define LOAD(result, name, ...) gl.name = gl_function("gl" #name);
        GL_CALLS(LOAD)
        on_render_thread = true;
    }
    if (!on_render_thread) return;
    end_pass();
    channel_message(SWAP, 0);
    if (!channel_receive(&orders, sizeof orders)) orders = (struct orders){-1, .mode = PLAY};
    clock_next_frame(orders.step);
    numbered = 0;
    last_target = NO_IMAGE;
}
