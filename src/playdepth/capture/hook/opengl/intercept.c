/* Stands in for the OpenGL calls that matter, whether the game links them or looks them up. */
#include "opengl.h"

#include <dlfcn.h>

typedef unsigned U;
typedef const void *P;

/* Name, parameters and arguments. */
#define DRAWS(X) \
    X(glCallList, (U a), (a)) \
    X(glCallLists, (int a, U b, P c), (a, b, c)) \
    X(glDrawArrays, (U a, int b, int c), (a, b, c)) \
    X(glDrawArraysIndirect, (U a, P b), (a, b)) \
    X(glDrawArraysInstanced, (U a, int b, int c, int d), (a, b, c, d)) \
    X(glDrawArraysInstancedBaseInstance, (U a, int b, int c, int d, U e), (a, b, c, d, e)) \
    X(glDrawElements, (U a, int b, U c, P d), (a, b, c, d)) \
    X(glDrawElementsBaseVertex, (U a, int b, U c, P d, int e), (a, b, c, d, e)) \
    X(glDrawElementsIndirect, (U a, U b, P c), (a, b, c)) \
    X(glDrawElementsInstanced, (U a, int b, U c, P d, int e), (a, b, c, d, e)) \
    X(glDrawElementsInstancedBaseInstance, (U a, int b, U c, P d, int e, U f), (a, b, c, d, e, f)) \
    X(glDrawElementsInstancedBaseVertex, (U a, int b, U c, P d, int e, int f), (a, b, c, d, e, f)) \
    X(glDrawElementsInstancedBaseVertexBaseInstance, (U a, int b, U c, P d, int e, int f, U g), \
      (a, b, c, d, e, f, g)) \
    X(glDrawRangeElements, (U a, U b, U c, int d, U e, P f), (a, b, c, d, e, f)) \
    X(glDrawRangeElementsBaseVertex, (U a, U b, U c, int d, U e, P f, int g), \
      (a, b, c, d, e, f, g)) \
    X(glMultiDrawArrays, (U a, P b, P c, int d), (a, b, c, d)) \
    X(glMultiDrawArraysIndirect, (U a, P b, int c, int d), (a, b, c, d)) \
    X(glMultiDrawElements, (U a, P b, U c, P d, int e), (a, b, c, d, e)) \
    X(glMultiDrawElementsBaseVertex, (U a, P b, U c, P d, int e, P f), (a, b, c, d, e, f)) \
    X(glMultiDrawElementsIndirect, (U a, U b, P c, int d, int e), (a, b, c, d, e))

/* After any of these, the open pass's images could no longer be read. */
#define BARRIERS(X) \
    X(glDeleteFramebuffers, (int a, P b), (a, b)) \
    X(glFramebufferRenderbuffer, (U a, U b, U c, U d), (a, b, c, d)) \
    X(glFramebufferTexture, (U a, U b, U c, int d), (a, b, c, d)) \
    X(glFramebufferTexture2D, (U a, U b, U c, U d, int e), (a, b, c, d, e)) \
    X(glInvalidateFramebuffer, (U a, int b, P c), (a, b, c))

#define OTHERS(X) \
    X(glBegin) X(glEnd) X(glNewList) X(glEndList) X(glClear) X(glClearBufferfv) \
    X(glClearBufferfi) X(glBlitFramebuffer) X(glDispatchCompute) X(glXSwapBuffers) \
    X(eglSwapBuffers) X(glXGetProcAddress) X(glXGetProcAddressARB) X(eglGetProcAddress) \
    X(glXDestroyContext) X(eglDestroyContext) X(eglTerminate)

#define HOOKS(X) DRAWS(X) BARRIERS(X) OTHERS(X)
#define AS_INDEX(name, ...) index_of_##name,
#define AS_NAME(name, ...) #name,
enum { HOOKS(AS_INDEX) HOOK_COUNT };
static const char *const names[] = {HOOKS(AS_NAME)};
static void *originals[HOOK_COUNT];

static void *(*real_dlsym(void))(void *, const char *) {
    static void *function;
    const char *versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    for (int i = 0; !function && i < COUNT(versions); i++)
        function = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return function;
}

void *next_function(const char *name) {
    void *volatile found = real_dlsym()(RTLD_NEXT, name); /* no tail call: "next" is after us */
    return found;
}

/* The driver's own function. Vendor-neutral libGL serves GLX and EGL contexts alike. */
void *gl_function(const char *name) {
    static void *(*look_up)(const char *);
    void *library;
    if (!look_up && (library = dlopen("libGL.so.1", RTLD_LAZY)))
        look_up = real_dlsym()(library, "glXGetProcAddressARB");
    if (!look_up && (library = dlopen("libEGL.so.1", RTLD_LAZY)))
        look_up = real_dlsym()(library, "eglGetProcAddress");
    return look_up(name);
}

static void *original(int index) {
    if (!originals[index]) originals[index] = next_function(names[index]);
    if (!originals[index]) originals[index] = gl_function(names[index]);
    return originals[index];
}
#define ORIGINAL(name) ((__typeof__(&name))original(index_of_##name))

#define DEFINE_DRAW(name, parameters, arguments) \
    EXPORT void name parameters { \
        if (skipping()) return; \
        before_draw(); \
        ORIGINAL(name) arguments; \
        after_draw(); \
    }
DRAWS(DEFINE_DRAW)

#define DEFINE_BARRIER(name, parameters, arguments) \
    EXPORT void name parameters { \
        end_pass(); \
        ORIGINAL(name) arguments; \
    }
BARRIERS(DEFINE_BARRIER)

EXPORT void glDispatchCompute(U x, U y, U z) {
    if (!skipping()) ORIGINAL(glDispatchCompute)(x, y, z);
}

EXPORT void glBegin(U mode) {
    before_draw();
    ORIGINAL(glBegin)(mode);
}

EXPORT void glEnd(void) {
    ORIGINAL(glEnd)();
    after_draw();
}

/* Draws that go into a display list are kept for later, so they must not be skipped or edited. */
EXPORT void glNewList(U list, U mode) {
    end_pass();
    compiling_list = true;
    ORIGINAL(glNewList)(list, mode);
}

EXPORT void glEndList(void) {
    ORIGINAL(glEndList)();
    compiling_list = false;
}

static void before_clear(bool of_depth) {
    end_pass();
    if (of_depth) on_depth_clear();
}

/* Clears and blits are never skipped: games set some images up only once. */
EXPORT void glClear(U mask) {
    before_clear(mask & GL_DEPTH_BUFFER_BIT);
    ORIGINAL(glClear)(mask);
}

EXPORT void glClearBufferfv(U buffer, int index, P value) {
    before_clear(buffer == GL_DEPTH);
    ORIGINAL(glClearBufferfv)(buffer, index, value);
}

EXPORT void glClearBufferfi(U buffer, int index, float depth, int stencil) {
    before_clear(buffer == GL_DEPTH_STENCIL);
    ORIGINAL(glClearBufferfi)(buffer, index, depth, stencil);
}

EXPORT void glBlitFramebuffer(int a, int b, int c, int d, int x0, int y0, int x1, int y1, U mask,
                              U filter) {
    end_pass();
    ORIGINAL(glBlitFramebuffer)(a, b, c, d, x0, y0, x1, y1, mask, filter);
    on_blit(x0 < x1 ? x0 : x1, y0 < y1 ? y0 : y1, abs(x1 - x0), abs(y1 - y0), mask);
}

EXPORT void glXSwapBuffers(void *display, unsigned long drawable) {
    bool drawn = !skipping();
    on_swap();
    if (drawn) ORIGINAL(glXSwapBuffers)(display, drawable);
}

EXPORT U eglSwapBuffers(void *display, void *surface) {
    bool drawn = !skipping();
    on_swap();
    return drawn ? ORIGINAL(eglSwapBuffers)(display, surface) : true;
}

EXPORT void glXDestroyContext(void *display, void *context) {
    before_context_ends();
    ORIGINAL(glXDestroyContext)(display, context);
}

EXPORT U eglDestroyContext(void *display, void *context) {
    before_context_ends();
    return ORIGINAL(eglDestroyContext)(display, context);
}

EXPORT U eglTerminate(void *display) {
    before_context_ends();
    return ORIGINAL(eglTerminate)(display);
}

static void *substitute(const char *name, void *found);

#define DEFINE_LOOK_UP(function) \
    EXPORT void *function(const char *name) { return substitute(name, ORIGINAL(function)(name)); }
DEFINE_LOOK_UP(glXGetProcAddress)
DEFINE_LOOK_UP(glXGetProcAddressARB)
DEFINE_LOOK_UP(eglGetProcAddress)

#define AS_ADDRESS(name, ...) name,
static void *const hooks[] = {HOOKS(AS_ADDRESS)};

/* An extension's spelling of a function takes the same arguments. */
static int hook_index(const char *name) {
    for (int i = 0; i < HOOK_COUNT; i++) {
        size_t length = strlen(names[i]);
        const char *suffix = strncmp(name, names[i], length) ? NULL : name + length;
        if (suffix && (!*suffix || !strcmp(suffix, "ARB") || !strcmp(suffix, "EXT")))
            return i;
    }
    return -1;
}

static void *substitute(const char *name, void *found) {
    int index = hook_index(name);
    if (index < 0 || !found) return found;
    if (!originals[index] && found != hooks[index]) originals[index] = found;
    return hooks[index];
}

EXPORT void *dlsym(void *library, const char *name) {
    int index = hook_index(name);
    /* This must stay a tail call, so that RTLD_NEXT keeps its meaning for the caller. */
    if (index < 0 || library == RTLD_NEXT) return real_dlsym()(library, name);
    void *found = real_dlsym()(library, name);
    return substitute(name, found == hooks[index] ? next_function(name) : found);
}
