/* Describes draws, clears and blits as passes. */
#include "opengl.h"

struct gl gl;
bool compiling_list;

static __thread bool is_hooked __attribute__((tls_model("initial-exec"))); /* the render thread */

static bool describing(void) { return is_hooked && orders.mode >= DESCRIBE && !compiling_list; }

bool skipping(void) { return is_hooked && orders.mode == SKIP && !compiling_list; }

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

static struct pass current_pass(struct state state) {
    unsigned buffer = gl_integer(GL_DRAW_BUFFER);
    struct pass next = {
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
    if (gl_integer(GL_SAMPLES)) gl.GetMultisamplefv(GL_SAMPLE_POSITION, 0, next.sample);
    return next;
}

void end_pass(void) {
    if (!describing()) return;
    int wanted = pass_end();
    if (wanted & READ_DEPTH) report_pixels(DEPTH);
    if (wanted & READ_COLOUR) report_pixels(COLOUR);
    gl_forget_errors();
}

void before_draw(void) {
    if (!describing()) return;
    struct state state = current_state(DRAW);
    if (!pass_continues(&state)) {
        end_pass();
        pass_begin(current_pass(state));
    }
    bool sampled = pass_add_draw(gl_integer(GL_DEPTH_WRITEMASK));
    if (sampled || pass_is_edited()) read_uniforms(pass.draws == 1);
    if (sampled) report_uniforms();
    if (pass_is_edited()) edit_uniforms();
    gl_forget_errors();
}

void after_draw(void) {
    if (describing()) restore_uniforms();
}

void on_depth_clear(void) {
    if (!describing()) return;
    pass_begin(current_pass(current_state(CLEAR)));
    end_pass();
}

/* Called after the blit, so that the pass can be read back with its result. */
void on_blit(int x, int y, int width, int height, unsigned mask) {
    if (!describing()) return;
    int framebuffer = gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    struct pass blit = current_pass((struct state){BLIT, framebuffer, {x, y, width, height}});
    blit.source_colour = image_at(GL_READ_FRAMEBUFFER, gl_integer(GL_READ_BUFFER));
    if (!(mask & GL_COLOR_BUFFER_BIT)) blit.colour = NO_IMAGE;
    if (mask & GL_DEPTH_BUFFER_BIT)
        blit.source_depth = image_at(GL_READ_FRAMEBUFFER, GL_DEPTH_ATTACHMENT);
    pass_begin(blit);
    end_pass();
}

void on_swap(void) {
    if (frame_claim()) {
#define LOAD(result, name, ...) gl.name = gl_function("gl" #name);
        GL_CALLS(LOAD)
        is_hooked = true;
    }
    if (!is_hooked) return;
    end_pass();
    /* With no orders left, Python is waiting for this very frame. */
    copies_hand_over(!channel_has_orders());
    frame_end();
    frame_begin();
}

/* The courier must be done with the context's memory. */
void before_context_ends(void) {
    if (is_hooked) copies_hand_over(true);
    channel_drain(1000);
}
