"""The layer must notice a vertex shader that converts from OpenGL's clip space, and no other."""

import ctypes
import subprocess

import pytest

from playdepth.capture.compiler import SOURCE

SHADER = """#version 450
layout(push_constant) uniform Camera {{ mat4 to_clip; vec4 box; }};
layout(location = 0) out vec2 middle;
void main() {{ vec4 p = to_clip * box; gl_Position = p; {}; }}"""


class Fixups(ctypes.Structure):
    _fields_ = (("flips_y", ctypes.c_bool), ("halves_z", ctypes.c_bool))


@pytest.fixture(scope="module")
def find_fixups(needs, tmp_path_factory):
    needs("cc", "glslangValidator")
    library = tmp_path_factory.mktemp("spirv") / "spirv.so"
    subprocess.run(["cc", "-shared", "-fPIC", SOURCE / "vulkan/spirv.c", "-o", library], check=True)
    function = ctypes.CDLL(library).find_fixups
    function.restype, function.argtypes = Fixups, (ctypes.c_char_p, ctypes.c_size_t)
    return function


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("gl_Position.z = (gl_Position.z + gl_Position.w) * 0.5", (False, True)),
        ("gl_Position.y = -p.y; gl_Position.z = 0.5 * p.z + 0.5 * p.w", (True, True)),
        ("gl_Position.z = fma(p.z, 0.5, p.w / 2)", (False, True)),
        ("gl_Position = vec4(p.x, -p.y, (p.w + p.z) / 2, p.w)", (True, True)),
        ("gl_Position.z += p.w; gl_Position.z = p.w", (False, False)),
        ("middle = vec2((box.z + box.w) / 2, -box.y)", (False, False)),
        ("gl_Position.z = (p.z + p.w) * box.x", (False, False)),
    ],
)
def test_fixups(find_fixups, tmp_path, ending, expected):
    source, binary = tmp_path / "shader.vert", tmp_path / "shader.spv"
    source.write_text(SHADER.format(ending))
    subprocess.run(["glslangValidator", "-V", "--quiet", source, "-o", binary], check=True)
    code = binary.read_bytes()
    found = find_fixups(code, len(code) // 4)
    assert (found.flips_y, found.halves_z) == expected
