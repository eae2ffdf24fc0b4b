"""The examples of docs/game-to-model.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from playdepth.capture import record

EXAMPLES = Path(__file__).parents[2] / "examples"
PROFILE = """
from playdepth.capture import Profile

def play(session):
    game = session.launch({command})
    for stretch in range(99):
        game.advance(0.5)
        session.shoot(f"stretch {{stretch}}")

PROFILE = Profile("room", play)
"""


def test_from_a_game_to_a_scored_model(room, tmp_path):
    pytest.importorskip("lightning")
    (tmp_path / "room.py").write_text(PROFILE.format(command=room("forward")))
    command = [sys.executable, EXAMPLES / "game_to_model.py", "room.py", "--count=6", "--steps=2"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.search(r"AbsRel on \d unseen frames: \d\.\d+", printed)
    assert (tmp_path / "runs/my-game/training/model.onnx").exists()


def test_the_example_profile_presses_its_way_into_a_race(needs, tmp_path):
    needs("Xvfb", "cc", "etr", "xdotool")
    report = record(str(EXAMPLES / "tux_racer_profile.py"), tmp_path, count=2, headless=True)
    assert report.added == {"scale": 2}
