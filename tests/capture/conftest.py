import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PROGRAMS = Path(__file__).parent / "programs"


def _require(*programs):
    path = f"{os.environ['PATH']}:/usr/games"
    if missing := [name for name in programs if not shutil.which(name, path=path)]:
        pytest.skip(f"needs {', '.join(missing)}")


@pytest.fixture(scope="session")
def needs():
    """Call it with the names of programs, to skip where they are not installed."""
    return _require


@pytest.fixture
def room(monkeypatch):
    """Gives the command line of programs/room.py, which will run on a virtual display."""
    _require("Xvfb", "cc")
    monkeypatch.delenv("DISPLAY", raising=False)
    return lambda *words: [sys.executable, str(PROGRAMS / "room.py"), *map(str, words)]


@pytest.fixture(scope="session")
def direct3d_room(tmp_path_factory):
    """The command line of programs/room_direct3d.c under Wine, in a prefix of its own."""
    _require("Xvfb", "cc", "wine", "x86_64-w64-mingw32-gcc")
    folder = tmp_path_factory.mktemp("wine")
    build = ["x86_64-w64-mingw32-gcc", PROGRAMS / "room_direct3d.c", "-o", folder / "room.exe"]
    subprocess.run([*build, "-ld3d9", "-ld3d11", "-ld3dcompiler"], check=True)
    quiet = ["WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="]
    places = [f"HOME={folder}", f"WINEPREFIX={folder / 'prefix'}"]
    yield ["env", *quiet, *places, "wine", str(folder / "room.exe")]
    shutil.rmtree(folder)  # 700 MB


@pytest.fixture
def check_room():
    """Holds a captured frame to the room's true geometry, and returns its largest error."""
    return _check_room


def _check_room(sample, *, mixed_pixels=0.0):
    camera, depth = sample.camera, sample.depth
    assert (camera.fx, camera.fy) == pytest.approx([0.75 * camera.height] * 2, rel=1e-5)
    # A floor at 1 below the camera, up to a wall at 20 that ends 7 above it. A board stands at 5.
    down = (np.arange(camera.height, dtype=np.float32)[:, None] - camera.cy) / camera.fy
    truth = np.where(
        down > 1 / 20, 1 / np.maximum(down, 1e-6), np.where(down > -7 / 20, 20, np.inf)
    )
    on_board = (abs(depth - 5) < 5e-4) & (truth > 5)
    with np.errstate(invalid="ignore"):
        error = np.where(on_board, abs(depth / 5 - 1), abs(depth / truth - 1))
    error[depth == truth] = 0
    assert np.mean(~(error < 1e-4)) <= mixed_pixels
    red, green, blue = np.moveaxis(sample.left, 2, 0)
    assert not ((red > 200) & (green < 60) & (blue > 200)).any(), "the HUD shows"
    is_blue = (blue > 100) & (red < 60)
    assert on_board.mean() > 0.03
    assert np.mean(is_blue != on_board) <= mixed_pixels + 0.002, "colour and depth do not line up"
    assert green[-1].min() > 100, "the floor is not at the bottom, or not fully lit"
    return error.max()


@pytest.fixture
def check_right():
    """Holds a captured frame's second eye to the room's true geometry."""
    return _check_right


def _check_right(sample):
    """The board's edge must move by its true disparity, in colour and in depth."""
    row = sample.camera.height // 2
    disparity = sample.camera.fx * sample.rig.baseline / 5
    for left, right in (
        (sample.depth[row] < 6, sample.right_depth[row] < 6),
        (sample.left[row, :, 2] > 100, sample.right[row, :, 2] > 100),
    ):
        assert left.argmax() - right.argmax() == pytest.approx(disparity, abs=1)
