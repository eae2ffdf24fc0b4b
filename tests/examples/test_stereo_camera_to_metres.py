import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from playdepth.formats.maps import read_png16

ROOT = Path(__file__).resolve().parents[2]


def test_the_guide_works_word_for_word(tmp_path):
    guide = (ROOT / "docs" / "stereo-camera-to-metres.md").read_text(encoding="utf-8")
    for line in re.findall(r"```sh\n(.*)\n```", guide):
        program, first, *rest = shlex.split(line)
        start = ["-m", program, first] if program == "playdepth" else [ROOT / first]
        done = subprocess.run(
            [sys.executable, *start, *rest], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr

    assert done.stdout.strip() == re.findall(r"```text\n(.*)\n```", guide)[0]
    depth = read_png16(tmp_path / "depth-out" / "wall_left.depth.png", scale=1000)
    assert np.nanmedian(depth) == pytest.approx(1.5, rel=0.01)
    for name in "board.pdf", "rig.check.png", "scene.ply":
        assert (tmp_path / name).stat().st_size > 0
