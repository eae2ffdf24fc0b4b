import json
import os
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from playdepth.formats.maps import read_map, write_png16
from playdepth.outputs import job
from tests import box_scene

PHOTO = box_scene.pair()[0]


@pytest.fixture
def loads(monkeypatch):
    """Every model name loads the ramp, and is listed here when it does."""
    names = []
    monkeypatch.setattr(job, "load", lambda name: names.append(name) or box_scene.Ramp())
    job._loaded.cache_clear()
    yield names
    job._loaded.cache_clear()


@pytest.fixture
def mono(tmp_path, monkeypatch, capfd, loads):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: box_scene.run(capfd, "mono", *arguments)


def photos(*names):
    for name in names:
        box_scene.write(Path(name), PHOTO)


def written(folder="depth-out"):
    names = (path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*.*"))
    return sorted(name for name in names if ".playdepth" not in name)


def statuses(ran):
    return [result["status"] for result in json.loads(ran.out)["results"]]


def test_a_photo_gets_what_artists_want(mono):
    photos("my [bold]photo.JPG")
    ran = mono("my [bold]photo.JPG", "--fov", 50)
    assert "my [bold]photo.JPG: 160x120, relative depth" in ran.out
    assert written() == [f"my [bold]photo.{x}" for x in ("inverse.png", "mesh.glb", "preview.png")]


def test_same_stems_never_share_an_output_and_the_model_loads_once(mono, loads):
    photos("in/a.png", "in/a.jpg", "in/a.jpg.png", "in/deep/a.png", "other/a.png")
    assert mono("in", "other/a.png", "in/a.png", "--save", "depth.npy").status == 0
    stems = ["in/a.jpg-2", "in/a.jpg", "in/a.png", "in/deep/a", "other/a"]
    assert written() == [f"{stem}.depth.npy" for stem in stems]
    assert len(loads) == 1


def test_one_bad_file_is_reported_and_the_rest_are_done(mono):
    photos("in/1.png", "in/3.png")
    Path("in/2.png").write_text("not an image")
    ran = mono("in", "--save", "inverse.png", "--json")
    assert (ran.status, statuses(ran)) == (1, ["ok", "failed", "ok"])
    assert "2.png is not an image" in ran.err
    assert written() == ["1.inverse.png", "3.inverse.png"]


def test_a_folder_resumes_and_does_again_only_what_changed(mono):
    photos(*(f"in/{number}.png" for number in range(4)))
    command = "in", "--save", "depth.npy", "--json"
    mono(*command)
    Path("depth-out/0.depth.npy").unlink()
    box_scene.write(Path("in/1.png"), PHOTO[:50])
    assert statuses(mono(*command)) == ["ok", "ok", "skipped", "skipped"]
    assert statuses(mono(*command)) == ["skipped"] * 4
    assert statuses(mono(*command, "--fov", 40)) == statuses(mono(*command, "--redo")) == ["ok"] * 4


@pytest.mark.parametrize("folder", ["in", "in/out"])
def test_outputs_among_the_inputs_are_not_taken_for_inputs(mono, folder):
    photos("in/a.png")
    mono("in/a.png", "-o", folder, "--save", "depth.exr", "--save", "preview.png")
    for _ in range(2):
        ran = mono("in", "-o", folder, "--json")
    assert statuses(ran) == ["skipped"]
    assert json.loads(ran.out)["results"][0]["earlier_status"] == "ok"


def test_no_output_overwrites_an_input(mono):
    photos("in/a.png", "in/a.preview.png")
    ran = mono("in", "-o", "in")
    assert "these outputs are named a-2" in ran.out
    assert Path("in/a.preview.png").read_bytes() == Path("in/a.png").read_bytes()
    assert "a-2.preview.png" in written("in")


@pytest.mark.parametrize(
    "known",
    [
        ("--known-depth", "10,119,3"),
        ("--known-length", "0,119,80,119,3", "--fov", 90),
        ("--sparse-depth", "laser/a.png"),
        ("--sparse-depth", "laser"),
        ("--sparse-depth", "millimetres.npy"),
    ],
)
def test_metres_from_something_known(mono, known):
    photos("a.png")
    sparse = np.zeros((120, 160), np.float32) * np.nan
    sparse[119, 10] = 3
    np.save("millimetres.npy", np.where(sparse > 0, 3000, 65535).astype(np.uint16))
    Path("laser").mkdir()
    write_png16(Path("laser/a.png"), sparse, scale=1000)
    assert mono("a.png", *known, "--save", "depth.npy", "--save", "depth.png").status == 0
    assert read_map(Path("depth-out/a.depth.npy"))[119, 50] == pytest.approx(3)


def test_a_malformed_point_shows_the_form(mono):
    assert "X,Y,METRES" in mono("a.png", "--known-depth", "3m").err


@pytest.mark.parametrize(
    ("inputs", "count"),
    [
        ("shots --sequence", 4),
        ("shots/shots.%04d.png", 3),
        ("shots/shots.0009.png shots/shots.0010.png --sequence", 2),
        ("shots.gif", 3),
        ("shots.webp", 3),
    ],
)
def test_images_and_animations_can_be_a_sequence(mono, inputs, count):
    photos("shots/slate.png", *(f"shots/shots.{number:04d}.png" for number in (9, 10, 11)))
    first, *others = (PIL.Image.fromarray(box_scene.pair(pan=pan)[0]) for pan in range(3))
    for name in "shots.gif", "shots.webp":
        first.save(name, save_all=True, append_images=others, duration=40)
    for _ in range(2):
        ran = mono(*inputs.split(), "--no-smooth", "-o", "shots", "--json")
    (result,) = json.loads(ran.out)["results"]
    assert (result["frames"], len(result["shots"])) == (count, 1)
    assert result["rate"] == (30 if inputs.startswith(("shots/", "shots ")) else 25)
    assert written("shots/shots.inverse") == [f"00000{number}.png" for number in range(count)]


def test_old_drafts_are_cleared_but_not_one_in_use_or_a_users_file(mono):
    photos("a.png")
    Path("depth-out").mkdir()
    left, in_use, theirs = (
        Path("depth-out", f".{name}.part.mp4") for name in ("a" * 12, "b" * 12, "holiday")
    )
    in_use.touch()
    for path in left, theirs:
        path.touch()
        os.utime(path, (0, 0))
    mono("a.png")
    assert [path.exists() for path in (left, in_use, theirs)] == [False, True, True]
