/* Reads back a pass's colour or depth, and leaves the game's state as it was. */
#include "opengl.h"

static const unsigned PACKING[] = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_PIXELS,
                                   GL_PACK_SKIP_ROWS};
static const unsigned BLIT_SWITCHES[] = {GL_SCISSOR_TEST, GL_FRAMEBUFFER_SRGB};

/* A depth blit needs the same format at both ends. */
static unsigned depth_format(int framebuffer) {
    unsigned depth = framebuffer ? GL_DEPTH_ATTACHMENT : GL_DEPTH;
    unsigned stencil = framebuffer ? GL_DEPTH_ATTACHMENT : GL_STENCIL;
    int bits = gl_attachment(GL_READ_FRAMEBUFFER, depth, GL_ATTACHMENT_DEPTH_SIZE);
    bool packed = gl_attachment(GL_READ_FRAMEBUFFER, stencil, GL_ATTACHMENT_STENCIL_SIZE);
    if (gl_attachment(GL_READ_FRAMEBUFFER, depth, GL_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT)
        return packed ? GL_DEPTH32F_STENCIL8 : GL_DEPTH_COMPONENT32F;
    if (bits == 24) return packed ? GL_DEPTH24_STENCIL8 : GL_DEPTH_COMPONENT24;
    return bits == 16 ? GL_DEPTH_COMPONENT16 : GL_DEPTH_COMPONENT32;
}

/* Into the bound pixel buffer. */
static void read_plain(const int *box, bool depth) {
    gl.ReadPixels(box[0], box[1], box[2], box[3], depth ? GL_DEPTH_COMPONENT : GL_BGRA,
                  depth ? GL_FLOAT : GL_UNSIGNED_BYTE, NULL);
}

/* Multisampled images cannot be read, so they are copied to a plain one first. */
static void read_multisampled(int framebuffer, const int *box, bool depth) {
    int right = box[0] + box[2], top = box[1] + box[3];
    int copy, image, game_image = gl_integer(GL_RENDERBUFFER_BINDING), on[COUNT(BLIT_SWITCHES)];
    gl.GenRenderbuffers(1, &image);
    gl.BindRenderbuffer(GL_RENDERBUFFER, image);
    gl.RenderbufferStorage(GL_RENDERBUFFER, depth ? depth_format(framebuffer) : GL_RGBA8, right, top);
    gl.GenFramebuffers(1, &copy);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, copy);
    gl.FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0,
                               GL_RENDERBUFFER, image);
    for (int i = 0; i < COUNT(on); i++)
        if ((on[i] = gl_integer(BLIT_SWITCHES[i]))) gl.Disable(BLIT_SWITCHES[i]);
    gl.BlitFramebuffer(box[0], box[1], right, top, box[0], box[1], right, top,
                       depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);
    for (int i = 0; i < COUNT(on); i++)
        if (on[i]) gl.Enable(BLIT_SWITCHES[i]);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, copy);
    read_plain(box, depth);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    gl.DeleteFramebuffers(1, &copy);
    gl.DeleteRenderbuffers(1, &image);
    gl.BindRenderbuffer(GL_RENDERBUFFER, game_image);
}

/* Four bytes a pixel, bottom row first: float depth, or BGRA. Nothing if it cannot be read. */
void report_pixels(enum message kind) {
    const int *box = pass.state.viewport, framebuffer = pass.state.framebuffer;
    int reading = gl_integer(GL_READ_FRAMEBUFFER_BINDING);
    int drawing = gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    int pack_buffer = gl_integer(GL_PIXEL_PACK_BUFFER_BINDING), packing[COUNT(PACKING)];
    for (int i = 0; i < COUNT(PACKING); i++) {
        packing[i] = gl_integer(PACKING[i]);
        gl.PixelStorei(PACKING[i], PACKING[i] == GL_PACK_ALIGNMENT ? 4 : 0);
    }
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    int read_buffer = gl_integer(GL_READ_BUFFER);
    gl.ReadBuffer(pass.draw_buffer);
    bool multisampled = gl_integer(GL_SAMPLES);

    gl_forget_errors();
    copy_begin(4 * (size_t)box[2] * box[3]);
    if (multisampled) read_multisampled(framebuffer, box, kind == DEPTH);
    else read_plain(box, kind == DEPTH);
    if (!gl.GetError()) copy_end(kind);

    gl.ReadBuffer(read_buffer);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, reading);
    gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, drawing);
    gl.BindBuffer(GL_PIXEL_PACK_BUFFER, pack_buffer);
    for (int i = 0; i < COUNT(PACKING); i++) gl.PixelStorei(PACKING[i], packing[i]);
}
