import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

from tests import bags, box_scene

ROOT = Path(__file__).resolve().parents[2]


def test_the_guide_works_word_for_word(tmp_path, monkeypatch, capfd):
    """Its last command is the node, which needs ROS and has tests of its own."""
    monkeypatch.chdir(tmp_path)
    guide = (ROOT / "docs" / "my-robot.md").read_text(encoding="utf-8")
    commands = re.findall(r"```sh\n(.*)\n```", guide)
    assert len(commands) <= 4
    for line in commands:
        program, *arguments = shlex.split(line)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        else:
            ran = box_scene.run(capfd, *arguments)
            assert ran.status == 0, ran.err

    ground = json.loads(Path("depth-out/run.ground/000000.json").read_text())
    assert (ground["height"], ground["tilt"]) == pytest.approx((0.4, 10), rel=0.012)
    angle, shown = re.findall(r"```text\n(.*)\n```", guide)[0].split(",")
    scan = dict(
        line.split(",") for line in Path("depth-out/run.scan/000000.csv").read_text().split()
    )
    assert float(scan[angle]) == pytest.approx(float(shown), abs=0.015)
    assert len(list(Path("depth-out/run.occupancy").iterdir())) == 10
    last = bags.read_mcap(Path("depth-out/run.topics.mcap"))["/scan"][-1]
    assert last.ranges[len(last.ranges) // 2] == pytest.approx(1.8, abs=0.02)
