"""Whole commands against one output folder, with kills and other people's files between them."""

import json
import os
import random
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from playdepth.outputs import job
from tests import box_scene

INPUTS = ["A/x.png", "B/x.png", "A/x.mp4", "B/x.mp4", "out/x.png", "C", "C --sequence"]
OPTIONS = ["", "--save depth.npy", "--save inverse.png --save info.json"]
LIKELY_NAMES = [
    f"{stem}.{ending}"
    for stem in ("x", "x-2", "C")
    for ending in ("preview.png", "info.json", "inverse/000000.png", "depth/1403636579.npy")
]


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """From that step on, nothing on disk changes, not even by cleaning up."""
    taken = count()

    def mortal(change):
        def step(path, *others, **options):
            if not str(path).endswith("lock") and next(taken) >= steps:
                raise Killed
            return change(path, *others, **options)

        return step

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in "replace", "unlink", "rmdir", "mkdir":
            patch.setattr(os, name, mortal(getattr(os, name)))
        yield


def contents(paths):
    files = (file for path in map(Path, paths) for file in (path, *path.glob("[!.]*")))
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.fixture
def mono(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "_loaded", lambda *name: box_scene.Ramp())
    # Each input has its own size, so no two give the same bytes.
    for size, name in enumerate(["A/x.png", "B/x.png", "out/x.png", "C/x.png"], 16):
        photo = box_scene.write(Path(name), box_scene.texture(size, 2 * size, 32))
        box_scene.write_video(photo.with_suffix(".mp4"), [box_scene.texture(0, 4 * size, 32)] * 2)
    Path("C/x.mp4").unlink()

    def run(words):
        smooth = ["--no-smooth"] if "mp4" in words or "sequence" in words else []
        ran = box_scene.run(capfd, "mono", *words.split(), *smooth, "-o", "out", "--json")
        assert ran.status == 0, ran.err
        return json.loads(ran.out)["results"][0]["outputs"]

    return run


@pytest.mark.parametrize("seed", range(6))
def test_no_foreign_file_changes_and_no_other_inputs_result_is_lost(mono, seed):
    rng = random.Random(seed)
    files_of = {name: {} for name in INPUTS} | {"user": contents(["out"])}
    for _ in range(40):
        actor = rng.choice([*INPUTS, "user", "user"])
        if actor == "user":
            ours = sorted(file for files in files_of.values() for file in files)
            edited = [file for file in ours if file.name not in ("x.png", "x.mp4")]
            path = rng.choice([Path("out", rng.choice(LIKELY_NAMES)), *edited[-1:]])
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(rng.randbytes(20))
            for files in files_of.values():
                files.pop(path, None)
            files_of["user"] |= contents([path])
            continue
        outputs = []
        with killed_after(rng.choice([rng.randrange(14), 1000])):
            outputs = mono(f"{actor} {rng.choice(OPTIONS)}")
        for owner, files in files_of.items():
            assert owner == actor or contents(files) == files
            assert owner == actor or contents(outputs).keys().isdisjoint(files)
        files_of[actor] = contents([*files_of[actor], *outputs])


def test_kills_cost_no_name(mono):
    for steps in range(16):
        with killed_after(steps):
            mono(f"A/x.mp4 --frames {1 + steps % 2}")
    assert mono("A/x.mp4")[0] == str(Path("out/x.inverse"))


def test_a_users_frames_stay_and_the_other_name_is_printed(mono, capfd):
    theirs = box_scene.write(Path("x.inverse/1403636579.png"), box_scene.pair()[0])
    ran = box_scene.run(capfd, "mono", "A/x.mp4", "--no-smooth", "-o", ".")
    assert "these outputs are named x-2" in ran.out
    assert list(theirs.parent.iterdir()) == [theirs]
