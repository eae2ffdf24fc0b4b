import json

import numpy as np

from playdepth import Frame
from playdepth.sources import kinds
from playdepth.sources.interface import Source
from tests import box_scene


class Logbook(Source):
    """A made-up recording that knows its own rig and stamps, as a robot's does."""

    suffixes = frozenset({".npz"})

    def __iter__(self):
        log = np.load(self.paths[0])
        for number, (views, stamp) in enumerate(zip(log["views"], log["stamps"], strict=True)):
            yield Frame(*views, rig=self.reading.rig or box_scene.RIG, time=stamp, number=number)


def test_a_new_source_is_one_class_and_one_table_line(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(kinds, "SOURCES", [Logbook, *kinds.SOURCES])
    np.savez(tmp_path / "run.npz", views=[box_scene.pair()] * 2, stamps=[1.7e9, 1.7e9 + 0.05])
    command = "stereo", tmp_path / "run.npz", "--model", "sgm", "-o", tmp_path, "--json"
    (result,) = json.loads(box_scene.run(capfd, *command).out)["results"]
    assert (result["frames"], result["kind"], result["status"]) == (2, "metric", "ok")
    assert (tmp_path / "run.depth/000001.png").exists()
