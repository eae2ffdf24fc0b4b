"""An OpenGL "game" of known geometry, with a magenta HUD.

The camera slides to the right, over a floor at y = -1, past a board at z = 5 and a wall at z = 20.
`true_depth` gives what a capture must find.
"""

import argparse
import ctypes
import os
import sys
import time

import numpy as np

NEAR, FAR, FOCAL_Y = 0.5, 100.0, 1.5
SPEED = 1.0
# Rectangles as (corner, edge, edge, colour), with the camera looking along -z.
FLOOR = ((-200, -1, 0), (400, 0, 0), (0, 0, -20), (0.2, 0.8, 0.2))
WALL = ((-200, -1, -20), (400, 0, 0), (0, 8, 0), (0.8, 0.7, 0.2))
BOARD = ((-1, -1, -5), (2, 0, 0), (0, 2, 0), (0.1, 0.3, 0.9))
HUD = ((-0.9, -0.9, 0), (1.8, 0, 0), (0, 0.3, 0), (1, 0, 1))
SCREEN = ((-1, -1, 0), (2, 0, 0), (0, 2, 0), (0, 0, 0))

VERTEX = """#version 330
layout(std140) uniform Camera { vec4 unused; mat4 to_clip; };
uniform mat4 model;
uniform vec3 corner, across, up;
out vec3 place;
void main() {
    place = corner + (gl_VertexID & 1) * across + (gl_VertexID >> 1) * up;
    gl_Position = to_clip * model * vec4(place, 1);
}"""
PAINT = """#version 330
uniform vec3 colour;
uniform sampler2D picture;
in vec3 place;
out vec4 result;
void main() {
    float pattern = sin(7 * place.x + 3 * sin(5 * place.y + 2 * place.z));
    result = colour == vec3(0) ? 4 * texture(picture, place.xy / 2 + 0.5)
           : vec4(colour * (colour.g > 0 ? 0.8 + 0.2 * pattern : 1) * GAIN, 1);
}"""


def true_depth(camera):
    """The floor, the wall and the sky. The board, wherever it is by now, lies at 5."""
    down = (np.arange(camera.height)[:, None] - camera.cy) / camera.fy
    floor = np.where(down > 0, 1 / np.maximum(down, 1e-9), np.inf)
    return np.where(floor < 20, floor, np.where(-20 * down < 7, 20, np.inf))


def projection(aspect, reversed_z):
    matrix = np.diag([FOCAL_Y / aspect, FOCAL_Y, 0, 0])
    matrix[3, 2] = -1
    standard = (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)
    matrix[2, 2:] = (0, NEAR) if reversed_z else standard
    return matrix


def draw_legacy(gl, to_clip, view):
    def rectangle(corner, across, up, colour):
        gl.glBegin(gl.GL_QUADS)
        for step, shade in (((0, 0), 1), ((1, 0), 0.6), ((1, 1), 1), ((0, 1), 0.8)):
            gl.glColor3f(*np.multiply(colour, shade if colour[1] else 1))
            gl.glVertex3f(*(corner + np.dot(step, (across, up))))
        gl.glEnd()

    def load(projection, view):
        for mode, matrix in ((gl.GL_PROJECTION, projection), (gl.GL_MODELVIEW, view)):
            gl.glMatrixMode(mode)
            gl.glLoadMatrixf(matrix.T)

    gl.glEnable(gl.GL_DEPTH_TEST)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
    load(to_clip, view)
    for each in (FLOOR, WALL, BOARD):
        rectangle(*each)
    load(np.eye(4), np.eye(4))  # the depth test stays on, so the HUD writes depth as well
    rectangle(*HUD)


class Core:
    """Shaders and a uniform block. "Deferred" draws a dim picture first, and brightens it."""

    def __init__(self, gl, options):
        from OpenGL.GL.shaders import compileProgram, compileShader

        self.gl, self.options = gl, options
        gl.glBindVertexArray(gl.glGenVertexArrays(1))
        self.programs = {
            gain: compileProgram(
                compileShader(VERTEX, gl.GL_VERTEX_SHADER),
                compileShader(PAINT.replace("GAIN", str(gain)), gl.GL_FRAGMENT_SHADER),
            )
            for gain in (1.0, 0.25)
        }
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, 0, gl.glGenBuffers(1))
        if options.read:
            room = 4 * options.size[0] * options.size[1]
            gl.glBindBuffer(gl.GL_PIXEL_PACK_BUFFER, gl.glGenBuffers(1))
            gl.glBufferData(gl.GL_PIXEL_PACK_BUFFER, room, None, gl.GL_STREAM_READ)
        self.target = 0 if options.style == "forward" else self.make_target()
        if options.style == "reversed":
            gl.glClipControl(gl.GL_LOWER_LEFT, gl.GL_ZERO_TO_ONE)
            gl.glDepthFunc(gl.GL_GREATER)
            gl.glClearDepth(0)

    def make_target(self):
        gl, options = self.gl, self.options
        target = gl.glGenFramebuffers(1)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, target)
        depth = gl.GL_DEPTH_COMPONENT32F if options.style == "reversed" else gl.GL_DEPTH24_STENCIL8
        for attachment, kind in (
            (gl.GL_COLOR_ATTACHMENT0, gl.GL_RGBA8),
            (gl.GL_DEPTH_ATTACHMENT, depth),
        ):
            image = gl.glGenRenderbuffers(1)
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, image)
            gl.glRenderbufferStorageMultisample(
                gl.GL_RENDERBUFFER, options.samples, kind, *options.size
            )
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, image)
        if options.style == "deferred":
            texture = gl.glGenTextures(1)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            gl.glTexStorage2D(gl.GL_TEXTURE_2D, 1, gl.GL_RGBA16F, *options.size)
            gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, texture, 0)
        return target

    def rectangles(self, rectangles, to_clip, model, gain=1.0):
        gl, program = self.gl, self.programs[gain]
        gl.glUseProgram(program)
        block = np.concatenate([np.ones(4), to_clip.T.ravel()], dtype=np.float32)
        gl.glBufferData(gl.GL_UNIFORM_BUFFER, block, gl.GL_STREAM_DRAW)
        gl.glUniformMatrix4fv(gl.glGetUniformLocation(program, "model"), 1, True, model)
        for rectangle in rectangles:
            for name, vector in zip(("corner", "across", "up", "colour"), rectangle, strict=True):
                gl.glUniform3f(gl.glGetUniformLocation(program, name), *vector)
            gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)

    def read_back(self):
        """The driver's own copy, which any capture must pay for."""
        gl, pixels = self.gl, ctypes.c_void_p(0)
        gl.glReadPixels(0, 0, *self.options.size, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, pixels)
        gl.glReadPixels(0, 0, *self.options.size, gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, pixels)

    def draw(self, gl, to_clip, view):
        flat, deferred = np.eye(4), self.options.style == "deferred"
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.target)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        if self.options.style == "hidden":  # neither factor is a projection
            mixer = np.eye(4) + np.eye(4)[::-1] / 2
            to_clip, view = to_clip @ mixer, np.linalg.inv(mixer) @ view
        self.rectangles((FLOOR, WALL, BOARD), to_clip, view, 0.25 if deferred else 1.0)
        for _ in range(self.options.draws):
            gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 2)
        if self.options.read:
            self.read_back()
        gl.glDisable(gl.GL_DEPTH_TEST)
        if deferred:
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
            self.rectangles([SCREEN], flat, flat)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        self.rectangles([HUD], flat, flat)
        if self.target and not deferred:
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, 0)
            box = (0, 0, *self.options.size)
            gl.glBlitFramebuffer(*box, *box, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("style", choices=["legacy", "forward", "deferred", "reversed", "hidden"])
    parser.add_argument("--size", type=int, nargs=2, default=(320, 180))
    parser.add_argument("--samples", type=int, default=0)
    parser.add_argument("--egl", action="store_true")
    parser.add_argument("--frames", type=int, default=10**9)
    parser.add_argument("--then", choices=["quit", "crash", "hang"], default="quit")
    parser.add_argument("--by-frame", action="store_true", help="move by frames, not by the clock")
    parser.add_argument("--resize", action="store_true", help="half way")
    parser.add_argument("--fps", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=0, help="more, of nothing")
    parser.add_argument("--read", action="store_true", help="read each frame back")
    parser.add_argument("--timed", action="store_true", help="as room_vulkan.c does")
    options = parser.parse_args()
    os.environ["PYOPENGL_PLATFORM"] = "egl" if options.egl else "glx"
    import glfw
    from OpenGL import GL

    glfw.init()
    if options.egl:
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
    if options.style != "legacy":
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    if options.style in ("legacy", "forward"):
        glfw.window_hint(glfw.SAMPLES, options.samples)
    window = glfw.create_window(*options.size, "room", None, None)
    glfw.make_context_current(window)
    GL.glViewport(0, 0, *options.size)
    GL.glClearColor(0.02, 0.05, 0.05, 1)
    draw = draw_legacy if options.style == "legacy" else Core(GL, options).draw
    to_clip = projection(options.size[0] / options.size[1], options.style == "reversed")
    start = due = time.monotonic()
    for frame in range(options.frames):
        if options.resize and frame == options.frames // 2:
            glfw.set_window_size(window, 240, 160)
            GL.glViewport(0, 0, 240, 160)
            to_clip = projection(240 / 160, options.style == "reversed")
        now, view = time.monotonic(), np.eye(4)
        view[0, 3] = -((0.31 * frame if options.by_frame else SPEED * (now - start)) % 4)
        draw(GL, to_clip, view)
        glfw.swap_buffers(window)
        end = time.monotonic()
        if options.timed:
            print(now, end, time.thread_time())
        due = max(due + 1 / options.fps, end)  # a late frame is not made up for
        time.sleep(due - end)
    print("the last frame", file=sys.stderr, flush=True)
    if options.then == "crash":
        os.abort()
    if options.then == "hang":
        time.sleep(1000)


if __name__ == "__main__":
    main()
