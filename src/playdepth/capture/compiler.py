"""Builds the hook from its source on first use."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import PlaydepthError

SOURCE = Path(__file__).parent / "hook"
# -O2 gives the tail call that the dlsym hook needs. -Bsymbolic keeps our own calls our own.
FLAGS = ("-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-Bsymbolic")


def hook_library() -> Path:
    """The compiled hook, from the cache if its source has not changed."""
    if sys.platform != "linux":
        raise PlaydepthError(
            "Capture runs on Linux only. Elsewhere, dump frames with a tool such as ReShade, "
            "and read them with: playdepth import"
        )
    files = sorted(SOURCE.glob("*.[ch]"))
    digest = hashlib.sha256(repr((FLAGS, platform.machine(), platform.libc_ver())).encode())
    for file in files:
        digest.update(file.read_bytes())
    library = cache_folder("hook") / f"{digest.hexdigest()[:16]}.so"
    if not library.exists():
        with replacing(library) as draft:
            _compile([file for file in files if file.suffix == ".c"], draft)
    return library


def _compile(sources: list[Path], output: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(compiler[0]):
        raise PlaydepthError(
            f"Capture builds a small library once, and found no C compiler ({compiler[0]}). "
            "Install one (apt install gcc), or name yours in CC."
        )
    command = [*compiler, *FLAGS, *map(str, sources), "-ldl", "-o", str(output)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        lines = result.stderr.splitlines()
        cause = next((line for line in lines if "error" in line), " ".join(lines[-1:]))
        raise PlaydepthError(
            f"{compiler[0]} could not build the capture hook: {cause}\n"
            "It needs GCC or Clang and glibc's headers (apt install gcc libc6-dev)."
        )
