import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from playdepth import Camera
from playdepth.formats.maps import read_map
from tests import box_scene

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.usefixtures("dino")
def test_the_guide_works_word_for_word(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    guide = (ROOT / "docs" / "photo-to-3d.md").read_text(encoding="utf-8")
    for line in re.findall(r"```sh\n(.*)\n```", guide):
        program, *arguments = shlex.split(line)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        else:
            ran = box_scene.run(capfd, *arguments)
            assert ran.status == 0, ran.err

    points = Camera.from_fov(41, 741, 500).unproject(
        read_map(Path("depth-out/motorcycle.depth.exr"))
    )
    assert np.linalg.norm(points[320, 200] - points[380, 600]) == pytest.approx(0.96, rel=1e-3)
    assert points[335, 365, 2] == pytest.approx(2.35, rel=0.25)  # the engine, by the pair's truth
    mesh = trimesh.load("depth-out/motorcycle.mesh.glb").geometry["surface"]
    assert len(mesh.faces) > 300_000
