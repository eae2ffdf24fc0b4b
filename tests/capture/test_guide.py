"""The examples of docs/game-to-model.md."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from playdepth.capture import record
from playdepth.datasets import open_dataset

EXAMPLES = Path(__file__).parents[2] / "examples"
TINY_RECIPE = "preset: gfd\nworkers: 0\noptions: {widths: [4, 4], blocks: 1, size: [64, 48]}"
PROFILE = """
from playdepth.capture import Profile

def play(session):
    game = session.launch({command})
    for stretch in range(99):
        game.advance(0.5)
        session.shoot(f"stretch {{stretch}}")

PROFILE = Profile("room", play)
"""


def test_from_a_game_to_a_scored_model(room, tmp_path, monkeypatch, capsys):
    pytest.importorskip("lightning")
    (tmp_path / "room.py").write_text(PROFILE.format(command=room("forward")))
    (tmp_path / "tiny.yaml").write_text(TINY_RECIPE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys, "argv", ["", "room.py", "--count=6", "--steps=2", "--recipe=tiny.yaml"]
    )
    runpy.run_path(str(EXAMPLES / "game_to_model.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"AbsRel on \d unseen frames: \d\.\d+", printed)
    assert (tmp_path / "runs/my-game/training/model.onnx").exists()


def test_the_example_profile_presses_its_way_into_a_race(needs, tmp_path):
    needs("Xvfb", "cc", "etr", "xdotool")
    report = record(str(EXAMPLES / "tux_racer_profile.py"), tmp_path, count=2, headless=True)
    assert report.added == {"scale": 2}
    # The game's curtain of fog, at 75, must not pass for a surface.
    assert not any((abs(each.depth - 75) < 5).any() for each in open_dataset(tmp_path))
