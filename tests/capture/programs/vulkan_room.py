"""Builds room_vulkan.c and its shaders, for the tests and the benchmark."""

import subprocess
from pathlib import Path

_HERE = Path(__file__).parent
_SHADERS = {
    "pushed": ["room.vert"],
    "block": ["room.vert", "-DBLOCK"],
    "opengl": ["room.vert", "-DOPENGL"],
    "fragment": ["room.frag"],
    "screen": ["screen.vert"],
    "sampling": ["screen.frag"],
}


def build_vulkan_room(folder):
    for name, (source, *switches) in _SHADERS.items():
        output = ["--vn", name.upper(), "-o", folder / f"{name}.h"]
        command = ["glslangValidator", "-V", "--quiet", _HERE / source, *switches, *output]
        subprocess.run(command, check=True)
    program, libraries = folder / "room_vulkan", ["-lvulkan", "-lxcb", "-lm"]
    command = ["cc", _HERE / "room_vulkan.c", f"-I{folder}", *libraries, "-o", program]
    subprocess.run(command, check=True)
    return str(program)
