import os
import shutil
import subprocess
import sys

import pytest

from playdepth.runtime import kernels

CALLER = """
from playdepth.callee import value
from playdepth.runtime.kernels import kernel

@kernel
def twice():
    return 2 * value()
"""
# The callee is compiled through a decorator of another name, as the renderer's kernels are.
CALLEE = """
from playdepth.runtime.kernels import kernel as compiled

@compiled
def value():
    return {}
"""
REPORT = """
import logging, sys
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message).9s")
from playdepth.caller import twice
print(twice(), len(twice.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "playdepth"
    (folder / "runtime").mkdir(parents=True)
    shutil.copy(kernels.__file__, folder / "runtime")
    for name, text in {"__init__": "", "caller": CALLER, "callee": CALLEE.format(1)}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def value_and_cache_hits(package):
    home = {"HOME": str(package.parent), "XDG_CACHE_HOME": str(package.parent / "cache")}
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | home
    command = [sys.executable, "-B", "-c", REPORT]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_a_read_only_install_caches_and_notices_a_change_in_another_file(package):
    (package / "__pycache__").touch()  # no folder can be made here, even by root
    assert value_and_cache_hits(package) == ["Compiling", "2", "0"]
    assert value_and_cache_hits(package) == ["2", "1"]
    (package / "callee.py").write_text(CALLEE.format(21))
    assert value_and_cache_hits(package) == ["Compiling", "42", "0"]


ALONGSIDE = """
import pathlib, time
from playdepth.caller import twice
from playdepth.runtime.kernels import compile_alongside

compile_alongside("playdepth.helper", ["a", "b"], processes=1)
twice()
deadline = time.monotonic() + 60
while twice.stats.cache_misses and time.monotonic() < deadline and not pathlib.Path("a b").exists():
    time.sleep(0.05)
"""


def test_only_a_cold_start_says_so_and_starts_a_helper(package):
    (package / "helper.py").write_text("import sys; open(' '.join(sys.argv[1:]), 'x').close()")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    for cold in True, False:
        command = [sys.executable, "-B", "-c", ALONGSIDE]
        ran = subprocess.run(
            command, cwd=package.parent, env=environment, capture_output=True, check=True
        )
        assert ran.stderr.startswith(b"Compiling") == cold
        assert (package.parent / "a b").exists() == cold
        (package.parent / "a b").unlink(missing_ok=True)
