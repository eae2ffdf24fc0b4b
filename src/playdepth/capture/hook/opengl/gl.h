/* The part of OpenGL that the hook calls, so that building it needs no graphics headers. */
#pragma once

void *gl_function(const char *name);

#define GL_CALLS(X) \
    X(void, ActiveTexture, unsigned) \
    X(void, BindBuffer, unsigned, int) \
    X(void, BindBufferBase, unsigned, int, int) \
    X(void, BindBufferRange, unsigned, int, int, intptr_t, intptr_t) \
    X(void, BindFramebuffer, unsigned, int) \
    X(void, BindRenderbuffer, unsigned, int) \
    X(void, BlitFramebuffer, int, int, int, int, int, int, int, int, unsigned, unsigned) \
    X(void, BufferData, unsigned, intptr_t, const void *, unsigned) \
    X(void, BufferSubData, unsigned, intptr_t, intptr_t, const void *) \
    X(unsigned, ClientWaitSync, void *, unsigned, uint64_t) \
    X(void, CopyBufferSubData, unsigned, unsigned, intptr_t, intptr_t, intptr_t) \
    X(void, DeleteBuffers, int, const int *) \
    X(void, DeleteFramebuffers, int, const int *) \
    X(void, DeleteRenderbuffers, int, const int *) \
    X(void, DeleteSync, void *) \
    X(void, Disable, unsigned) \
    X(void, Enable, unsigned) \
    X(void *, FenceSync, unsigned, unsigned) \
    X(void, FramebufferRenderbuffer, unsigned, unsigned, unsigned, int) \
    X(void, GenBuffers, int, int *) \
    X(void, GenFramebuffers, int, int *) \
    X(void, GenRenderbuffers, int, int *) \
    X(void, GetActiveUniform, int, int, int, int *, int *, unsigned *, char *) \
    X(void, GetActiveUniformBlockiv, int, int, unsigned, int *) \
    X(void, GetBufferParameteriv, unsigned, unsigned, int *) \
    X(void, GetBufferSubData, unsigned, intptr_t, intptr_t, void *) \
    X(unsigned, GetError, void) \
    X(void, GetFloatv, unsigned, float *) \
    X(void, GetFramebufferAttachmentParameteriv, unsigned, unsigned, unsigned, int *) \
    X(void, GetIntegeri_v, unsigned, int, int *) \
    X(void, GetIntegerv, unsigned, int *) \
    X(void, GetMultisamplefv, unsigned, int, float *) \
    X(void, GetProgramiv, int, unsigned, int *) \
    X(int, GetUniformLocation, int, const char *) \
    X(void, GetUniformfv, int, int, float *) \
    X(unsigned char, IsSync, void *) \
    X(void, LoadMatrixf, const float *) \
    X(void *, MapBufferRange, unsigned, intptr_t, intptr_t, unsigned) \
    X(void, MatrixMode, unsigned) \
    X(void, PixelStorei, unsigned, int) \
    X(void, ReadBuffer, unsigned) \
    X(void, ReadPixels, int, int, int, int, unsigned, unsigned, void *) \
    X(void, RenderbufferStorage, unsigned, unsigned, int, int) \
    X(void, Uniform4fv, int, int, const float *) \
    X(void, UniformMatrix4fv, int, int, unsigned char, const float *) \
    X(unsigned char, UnmapBuffer, unsigned)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
extern struct gl { GL_CALLS(DECLARE) } gl;

enum {
    GL_ACTIVE_TEXTURE = 0x84E0, GL_ACTIVE_UNIFORMS = 0x8B86, GL_ACTIVE_UNIFORM_BLOCKS = 0x8A36,
    GL_ALWAYS = 0x0207, GL_ATTACHMENT_COMPONENT_TYPE = 0x8211, GL_ATTACHMENT_DEPTH_SIZE = 0x8216,
    GL_ATTACHMENT_GREEN_SIZE = 0x8213, GL_ATTACHMENT_OBJECT_NAME = 0x8CD1,
    GL_ATTACHMENT_OBJECT_TYPE = 0x8CD0, GL_ATTACHMENT_STENCIL_SIZE = 0x8217, GL_BGRA = 0x80E1,
    GL_BLEND = 0x0BE2, GL_BLEND_DST_RGB = 0x80C8, GL_BUFFER_SIZE = 0x8764,
    GL_CLIP_DEPTH_MODE = 0x935D, GL_CLIP_ORIGIN = 0x935C, GL_COLOR_ATTACHMENT0 = 0x8CE0,
    GL_COLOR_BUFFER_BIT = 0x4000, GL_CONTEXT_PROFILE_MASK = 0x9126, GL_COPY_READ_BUFFER = 0x8F36,
    GL_CORE_PROFILE_BIT = 1, GL_CURRENT_PROGRAM = 0x8B8D,
    GL_DEPTH = 0x1801, GL_DEPTH24_STENCIL8 = 0x88F0, GL_DEPTH32F_STENCIL8 = 0x8CAD,
    GL_DEPTH_ATTACHMENT = 0x8D00, GL_DEPTH_BUFFER_BIT = 0x0100, GL_DEPTH_COMPONENT = 0x1902,
    GL_DEPTH_COMPONENT16 = 0x81A5, GL_DEPTH_COMPONENT24 = 0x81A6, GL_DEPTH_COMPONENT32 = 0x81A7,
    GL_DEPTH_COMPONENT32F = 0x8CAC, GL_DEPTH_FUNC = 0x0B74, GL_DEPTH_RANGE = 0x0B70,
    GL_DEPTH_STENCIL = 0x84F9, GL_DEPTH_TEST = 0x0B71, GL_DEPTH_WRITEMASK = 0x0B72,
    GL_DRAW_BUFFER = 0x0C01, GL_DRAW_FRAMEBUFFER = 0x8CA9, GL_DRAW_FRAMEBUFFER_BINDING = 0x8CA6,
    GL_FLOAT = 0x1406, GL_FLOAT_MAT4 = 0x8B5C, GL_FLOAT_VEC4 = 0x8B52, GL_FRAMEBUFFER_SRGB = 0x8DB9,
    GL_MATRIX_MODE = 0x0BA0, GL_NEAREST = 0x2600, GL_PACK_ALIGNMENT = 0x0D05,
    GL_PACK_ROW_LENGTH = 0x0D02, GL_PACK_SKIP_PIXELS = 0x0D04, GL_PACK_SKIP_ROWS = 0x0D03,
    GL_PIXEL_PACK_BUFFER = 0x88EB, GL_PIXEL_PACK_BUFFER_BINDING = 0x88ED, GL_PROJECTION = 0x1701,
    GL_PROJECTION_MATRIX = 0x0BA7, GL_READ_BUFFER = 0x0C02, GL_READ_FRAMEBUFFER = 0x8CA8,
    GL_READ_FRAMEBUFFER_BINDING = 0x8CAA, GL_RENDERBUFFER = 0x8D41,
    GL_RENDERBUFFER_BINDING = 0x8CA7, GL_RGBA8 = 0x8058, GL_SAMPLES = 0x80A9,
    GL_SAMPLE_POSITION = 0x8E50, GL_SCISSOR_TEST = 0x0C11, GL_STENCIL = 0x1802,
    GL_STREAM_DRAW = 0x88E0, GL_TEXTURE = 0x1702, GL_TEXTURE0 = 0x84C0,
    GL_TEXTURE_BINDING_2D = 0x8069, GL_UNIFORM_BLOCK_BINDING = 0x8A3F,
    GL_UNIFORM_BLOCK_DATA_SIZE = 0x8A40, GL_UNIFORM_BUFFER = 0x8A11,
    GL_UNIFORM_BUFFER_BINDING = 0x8A28, GL_UNIFORM_BUFFER_SIZE = 0x8A2A,
    GL_UNIFORM_BUFFER_START = 0x8A29, GL_UNSIGNED_BYTE = 0x1401, GL_UPPER_LEFT = 0x8CA2,
    GL_VIEWPORT = 0x0BA2, GL_ZERO_TO_ONE = 0x935F,
    GL_MAP_READ_BIT = 1, GL_STREAM_READ = 0x88E1, GL_SYNC_FLUSH_COMMANDS_BIT = 1,
    GL_SYNC_GPU_COMMANDS_COMPLETE = 0x9117, GL_TIMEOUT_EXPIRED = 0x911B,
};

/* A query that the context does not know leaves its answer at zero. */
static inline int gl_integer(unsigned name) {
    int value = 0;
    gl.GetIntegerv(name, &value);
    return value;
}

static inline int gl_attachment(unsigned target, unsigned attachment, unsigned name) {
    int value = 0;
    gl.GetFramebufferAttachmentParameteriv(target, attachment, name, &value);
    return value;
}

static inline bool gl_has_fixed_function(void) {
    return !(gl_integer(GL_CONTEXT_PROFILE_MASK) & GL_CORE_PROFILE_BIT);
}

/* Queries that a context lacks raise errors, which the game must not see. */
static inline void gl_forget_errors(void) {
    for (int i = 0; i < 8 && gl.GetError(); i++) {}
}
