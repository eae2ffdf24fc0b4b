import json
import subprocess
import sys

import numpy as np
import pytest

from playdepth.formats.maps import read_map, read_png16
from tests import box_scene
from tests.box_scene import METRES


@pytest.fixture
def stereo(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    box_scene.write_pair(tmp_path)
    (tmp_path / "calib.txt").write_text(box_scene.CALIBRATION)
    return lambda *arguments: box_scene.run(capfd, "stereo", "--model", "sgm", *arguments)


@pytest.mark.parametrize("rig", [("--calib", "calib.txt"), METRES])
def test_a_pair_becomes_metres(stereo, tmp_path, rig):
    ran = stereo("left.png", "right.png", *rig, "--json")
    (result,) = json.loads(ran.out)["results"]
    assert (ran.status, result["kind"], result["notes"]) == (0, "metric", [])
    names = {"left.preview.png", "left.disparity.pfm", "left.depth.png", "left.points.ply"}
    assert {path.name for path in (tmp_path / "depth-out").glob("[!.]*")} == names
    depth = read_png16(tmp_path / "depth-out/left.depth.png", scale=1000)
    np.testing.assert_allclose([depth[60, 80], depth[20, 30]], [2, 4], rtol=0.04)
    assert np.isnan(depth[45:75, 56:58]).mean() > 0.8  # the right camera cannot see there


def test_no_calibration_is_never_called_metres(stereo):
    ran = stereo("left.png", "right.png")
    assert "not metres" in ran.out
    assert "field of view is unknown" in ran.out
    assert "depth.png" not in ran.out


def test_min_confidence_zero_keeps_every_pixel(stereo, tmp_path):
    stereo(
        "left.png", "right.png", *METRES, "--min-confidence", 0, "--save", "depth.npy", "-o", "o"
    )
    assert not np.isnan(read_map(tmp_path / "o/left.depth.npy")).any()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("left.png gone.png", "gone.png does not exist"),
        ("left.png cut.png", "cut.png is truncated"),
        ("left.png small.png", "small.png is 80x60"),
        ("left.png right.png --calib junk.txt", "junk.txt"),
        ("left.png right.png --calib wide.txt", "wide.txt"),
        ("left.png right.png --focal 200", "--baseline"),
        ("left.png right.png --save depth.png", "relative"),
        ("left.png right.png --save depth.bmp", "depth.exr"),
        ("left.png right.png --min-confidence 80", "from 0 to 1"),
        ("left.png right.png --model nothing", "nothing"),
        ("left.png right.png -o calib.txt", "is a file"),
        ("left.png .", "only one is a folder"),
        ("left.png", "give the right view"),
        (". --save preview.mp4", "--save preview.mp4 has no effect"),
        (". --smooth", "--smooth has no effect"),
        ("left.png right.png --no-smooth", "--no-smooth has no effect"),
        ("camera:99 --smooth", "--smooth has no effect"),
        ("left.png right.png --frames 3", "--frames has no effect"),
        ("left.png right.png --sequence", "--sequence has no effect"),
        ("left.png right.png --layout over-under", "--layout has no effect"),
        ("left.png right.png --calib calib.txt --fov 60", "--fov has no effect"),
        ("left.png right.png --save preview.png --min-confidence 0.9", "--min-confidence has no"),
        ("left.png right.png --workers 2", "--workers has no effect"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(stereo, tmp_path, arguments, words):
    (tmp_path / "cut.png").write_bytes((tmp_path / "right.png").read_bytes()[:9000])
    box_scene.write(tmp_path / "small.png", box_scene.pair()[1][:60, :80])
    (tmp_path / "junk.txt").write_text("cam0=[200 0")
    (tmp_path / "wide.txt").write_text(box_scene.CALIBRATION.replace("width=160", "width=260"))
    ran = stereo(*arguments.split())
    assert ran.status == 1
    assert words in ran.err
    assert len(ran.err.splitlines()) == 1
    assert not (tmp_path / "depth-out").exists()


def test_a_url_too_many_is_not_repeated(stereo):
    ran = stereo("left.png", "right.png", "rtsp://me:secret@camera.invalid")
    assert (ran.status, "secret" in ran.err) == (2, False)


def test_a_textureless_pair_gives_an_empty_cloud(stereo, tmp_path):
    for name, level in ("a.png", 120), ("b.png", 122):
        box_scene.write(tmp_path / name, np.full((120, 160), level, np.uint8))
    ran = stereo("a.png", "b.png", *METRES, "--json")
    (result,) = json.loads(ran.out)["results"]
    assert (result["trusted_share"], result["status"]) == (0, "blind")
    assert "status blind" in stereo("a.png", "b.png", "--save", "info.json").out
    assert json.loads((tmp_path / "depth-out/a.info.json").read_text())["status"] == "blind"


def test_a_far_scene_gets_a_file_that_holds_it(stereo, tmp_path):
    far = "left.png", "right.png", "--focal", 200, "--baseline", 5
    assert "beyond 65.535 m" in stereo(*far).out
    assert read_map(tmp_path / "depth-out/left.depth.npy")[60, 80] == pytest.approx(100, rel=0.04)
    named = stereo(*far, "--save", "depth.png")
    assert (named.status, "100% of the values" in named.err) == (1, True)
    assert not (tmp_path / "depth-out/left.depth.png").exists()


@pytest.mark.parametrize("inputs", ["in/left in/right", "in", "in/left/%d.png in/right/%d.png"])
def test_a_sequence_of_pairs_leaves_out_a_lone_view(stereo, tmp_path, inputs):
    for number in 8, 9, 10:
        for side, view in zip(("left", "right"), box_scene.pair(box=number), strict=True):
            box_scene.write(tmp_path / f"in/{side}/{number}.png", view)
    (tmp_path / "in/right/9.png").unlink()
    ran = stereo(*inputs.split(), "--sequence", "--save", "disparity.npy")
    assert "no partner" in ran.out
    frames = sorted(tmp_path.glob("depth-out/*.disparity/*"))
    assert [round(read_map(frame)[60, 80]) for frame in frames] == [8, 10]


def test_two_folders_match_by_name_and_report_a_lone_view(stereo, tmp_path):
    for number, box in (2, 8), (10, 12):
        for side, view in zip("ab", box_scene.pair(box=box), strict=True):
            box_scene.write(tmp_path / side / f"{number}.png", view)
    box_scene.write(tmp_path / "a/1.png", box_scene.pair()[0])
    ran = stereo("a", "b", "--save", "disparity.npy")
    assert ran.status == 1
    assert "1.png has no partner" in ran.err
    maps = [read_map(tmp_path / f"depth-out/{number}.disparity.npy") for number in (2, 10)]
    assert [round(each[60, 80]) for each in maps] == [8, 12]


def test_real_single_file_pairs_need_no_calibration(stereo, real_data):
    for name in "HNI_0008.MPO", "side_by_side/photo.png":
        (result,) = json.loads(stereo(real_data / "cameras" / name, "--json").out)["results"]
        assert result["trusted_share"] > 0.3


def test_the_demo_scores_well_and_writes_what_it_lists(tmp_path, capfd):
    facts = json.loads(box_scene.run(capfd, "demo", "-o", tmp_path, "--json").out)
    assert facts["scores"]["bad-2"] < 10
    assert facts["depth_range"] == pytest.approx([2.1, 4.9], abs=0.25)
    assert sorted(facts["outputs"]) == sorted(map(str, tmp_path.glob("[!.]*")))


def test_the_demo_keeps_a_file_that_is_not_its_own(tmp_path, capfd):
    (tmp_path / "motorcycle.mesh.glb").write_text("sculpted")
    assert (
        "motorcycle-2.error.png"
        in box_scene.run(capfd, "demo", "-o", tmp_path, "--model", "sgm").out
    )
    assert (tmp_path / "motorcycle.mesh.glb").read_text() == "sculpted"


def test_help_imports_nothing_heavy():
    program = [sys.executable, "-X", "importtime", "-m", "playdepth", "stereo", "--help"]
    ran = subprocess.run(program, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "numba", "cv2", "PIL", "torch", "onnxruntime"})


def test_worker_processes_write_the_same_files(stereo, tmp_path):
    for seed in range(3):
        box_scene.write(tmp_path / f"in/{seed}.png", np.hstack(box_scene.pair(seed=seed)))
    for workers in 1, 2:
        assert stereo("in", *METRES, "--workers", workers, "-o", workers).status == 0
    one, two = ({f.name: f.read_bytes() for f in (tmp_path / n).glob("[!.]*")} for n in "12")
    assert len(one) == 12
    assert one == two
