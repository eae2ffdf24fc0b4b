"""Builds the hook from its source on first use."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from playdepth.capture import vulkan_commands
from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import PlaydepthError

SOURCE = Path(__file__).parent / "hook"
# -O2 gives the tail call that the dlsym hook needs. -Bsymbolic keeps our own calls our own.
FLAGS = ("-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread", "-Wl,-Bsymbolic")

_VULKAN_PREFIXES = ("/usr/local", "/usr")
_REGISTRY = "share/vulkan/registry/vk.xml"
_GET_HEADERS = (
    "A Vulkan game needs the headers of Vulkan 1.3 or later: apt install libvulkan-dev "
    "(elsewhere, vulkan-headers), or set VULKAN_SDK."
)


@dataclass(frozen=True)
class Hook:
    library: Path
    """To preload for OpenGL. It is the Vulkan layer too."""
    vulkan_advice: str = ""
    """If the layer could not be built, what a Vulkan game needs."""


def build_hook() -> Hook:
    """The compiled hook, from the cache if its source has not changed."""
    if sys.platform != "linux":
        raise PlaydepthError(
            "Capture runs on Linux only. Elsewhere, dump frames with a tool such as ReShade, "
            "and read them with: playdepth import"
        )
    prefixes = [sdk] if (sdk := os.environ.get("VULKAN_SDK")) else _VULKAN_PREFIXES
    vulkan = next(filter(_has_vulkan, map(Path, prefixes)), None)
    if vulkan is None:
        return Hook(_library(None), _GET_HEADERS)
    try:
        return Hook(_library(vulkan))
    except PlaydepthError as error:  # OpenGL games are captured all the same
        return Hook(_library(None), f"There is no Vulkan layer: {str(error).splitlines()[0]}")


def _has_vulkan(prefix: Path) -> bool:
    registry = prefix / _REGISTRY
    return registry.is_file() and b"VK_VERSION_1_3" in registry.read_bytes()


def _library(vulkan: Path | None) -> Path:
    """`vulkan` is the prefix under which its headers are installed."""
    folders = [SOURCE, SOURCE / "opengl", *([SOURCE / "vulkan"] if vulkan else [])]
    files = [file for folder in folders for file in sorted(folder.glob("*.[ch]"))]
    generating = [Path(vulkan_commands.__file__), vulkan / _REGISTRY] if vulkan else []
    digest = hashlib.sha256(repr((FLAGS, platform.machine(), platform.libc_ver())).encode())
    for file in files + generating:
        digest.update(file.read_bytes())
    library = cache_folder("hook") / f"{digest.hexdigest()[:16]}.so"
    if not library.exists():
        with replacing(library) as draft, tempfile.TemporaryDirectory() as generated:
            arguments = [str(file) for file in files if file.suffix == ".c"]
            if vulkan:
                vulkan_commands.write_commands(vulkan / _REGISTRY, Path(generated))
                arguments += [f"{generated}/commands.c", f"-I{generated}", f"-I{SOURCE}"]
                arguments += [f"-I{vulkan / 'include'}"]
            _compile(arguments, draft)
    return library


def _compile(arguments: list[str], output: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(compiler[0]):
        raise PlaydepthError(
            f"Capture builds a small library once, and found no C compiler ({compiler[0]}). "
            "Install one (apt install gcc), or name yours in CC."
        )
    command = [*compiler, *FLAGS, *arguments, "-ldl", "-o", str(output)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        lines = result.stderr.splitlines()
        cause = next((line for line in lines if "error" in line), " ".join(lines[-1:]))
        raise PlaydepthError(
            f"{compiler[0]} could not build the capture hook: {cause}\n"
            "It needs GCC or Clang and glibc's headers (apt install gcc libc6-dev)."
        )
