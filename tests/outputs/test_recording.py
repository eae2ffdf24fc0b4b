import json
import tracemalloc
from dataclasses import replace

import av
import numpy as np
import PIL.Image
import pytest

from playdepth import InputError, Rig, Status
from playdepth.formats.maps import read_png16
from playdepth.outputs import recording, shots
from playdepth.outputs.batch import Batch
from playdepth.outputs.job import Job
from playdepth.runtime.ownership import Claim
from playdepth.sources.addresses import Live
from playdepth.sources.interface import Reading
from playdepth.sources.video import Video
from playdepth.video.stream import DepthFrame
from tests import box_scene


def film(path, count, **options):
    frames = (np.hstack(box_scene.pair(pan=number)) for number in range(count))
    return box_scene.write_video(path, frames, **options)


def made_up(boxes, shots=None, *, rig=box_scene.RIG, walls=None):
    """Frames of a perfect model, with the box at each disparity in turn. At 0 it is blind."""
    exact = box_scene.exact()
    for number, box in enumerate(boxes):
        disparity = np.full_like(exact.disparity, walls[number] if walls else box_scene.WALL)
        disparity[box_scene.BOX_AREA] = box or 150
        status = Status.OK if box else Status.BLIND
        result = replace(exact, disparity=disparity, depth=rig.depth(disparity), status=status)
        yield DepthFrame(result, number, number / 30, shots[number] if shots else 0)


def record(frames, stem, layers=(), *, live=False):
    source = Video([Live("0") if live else stem], Reading(2))
    claim = Claim(stem.parent, stem.name, None if live else "film")
    return recording.record(frames, source, claim, layers)


def decoded(path):
    with av.open(path) as video:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in video.decode(video=0)]


def test_a_video_gives_a_preview_and_depth_frames_and_a_rerun_replaces_them(tmp_path, capfd):
    command = "stereo", film(tmp_path / "a clip.MP4", 6, rate=25), "--model", "sgm"
    command += (*box_scene.METRES, "-o", tmp_path / "out")
    assert box_scene.run(capfd, *command).status == 0
    assert "4 frames" in box_scene.run(capfd, *command, "--frames", 4).out
    out = tmp_path / "out"
    names = {"a clip.preview.mp4", "a clip.depth", "a clip.info.json"}
    assert {path.name for path in out.glob("[!.]*")} == names
    frames = sorted((out / "a clip.depth").iterdir())
    assert [path.name for path in frames] == [f"00000{number}.png" for number in range(4)]
    assert read_png16(frames[-1], scale=1000)[60, 85] == pytest.approx(2, rel=0.04)
    times = [time for time, _ in decoded(out / "a clip.preview.mp4")]
    assert times == pytest.approx([0, 0.04, 0.08, 0.12])


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_a_truncated_video_is_refused_and_leaves_nothing(tmp_path, capfd, name):
    video = film(tmp_path / name, 20)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    ran = box_scene.run(capfd, "stereo", video, "--model", "sgm", "-o", tmp_path / "out")
    assert (ran.status, len(ran.err.splitlines())) == (1, 1)
    assert f"{name} is not a readable video" in ran.err
    assert not list(tmp_path.glob("out/*"))


def test_each_shot_has_one_range_that_covers_all_of_it(tmp_path):
    frames = made_up([10, 10, 15, 15, 45, 45], shots=[0, 0, 0, 0, 1, 1])
    record(frames, tmp_path / "a", ["inverse.png", "preview.mp4", "info.json"])
    paths = sorted((tmp_path / "a.inverse").iterdir())
    levels = [PIL.Image.open(path).getpixel((85, 60)) for path in paths]
    assert levels == pytest.approx([32767, 32767, 65535, 65535, 65535, 65535], abs=2)
    colours = [picture[60, 85].astype(int) for _, picture in decoded(tmp_path / "a.preview.mp4")]
    assert colours[0].argmax() == 1
    assert np.abs(colours[2] - colours[4]).max() < 10
    info = json.loads((tmp_path / "a.info.json").read_text())
    assert [shot["first_frame"] for shot in info["shots"]] == [0, 4]


def test_memory_does_not_grow_with_the_video(tmp_path, monkeypatch):
    monkeypatch.setattr(shots, "LOOKAHEAD_BYTES", 5_000_000)
    peaks = []
    for count in 10, 100:
        tracemalloc.start()
        record(made_up([10] * count), tmp_path / "a", ["preview.mp4"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 500_000
    assert len(decoded(tmp_path / "a.preview.mp4")) == 100


def test_ctrl_c_ends_a_live_recording_in_good_order_and_no_other_replaces_it(tmp_path):
    def interrupted(count):
        yield from made_up([10] * count)
        raise KeyboardInterrupt

    counts = {"camera": 3, "camera-2": 2}
    for name, count in counts.items():
        published = record(interrupted(count), tmp_path / "camera", live=True)
        assert (published.name, published.facts["frames"]) == (name, count)
    for name, count in counts.items():
        assert len(decoded(tmp_path / f"{name}.preview.mp4")) == count
        assert len(list((tmp_path / f"{name}.depth").iterdir())) == count


def test_a_stream_that_drops_reports_what_was_saved(tmp_path, monkeypatch):
    def dropping(*_):
        yield from made_up([10] * 2)
        raise InputError("It dropped.")

    monkeypatch.setattr(Job, "_depth", dropping)
    job = Job("sgm", Reading(2), tmp_path, layers=("depth.png",))
    (outcome,) = Batch(job, ["camera:0"]).run()
    assert "The 2 frames before that" in outcome.error
    assert [len(list(folder.iterdir())) for folder in outcome.outputs] == [2]


def test_a_live_preview_plays_even_if_it_is_never_closed(tmp_path):
    def watched():
        yield from made_up([10] * 90)
        (tmp_path / "killed.mp4").write_bytes((tmp_path / "camera.preview.mp4").read_bytes())
        assert json.loads((tmp_path / "camera.info.json").read_text())["camera"]["fx"] == 200

    record(watched(), tmp_path / "camera", ["preview.mp4", "info.json"], live=True)
    assert len(decoded(tmp_path / "killed.mp4")) >= 30


def test_blind_frames_are_listed_and_stay_out_of_the_range(tmp_path):
    facts = record(made_up([10, 0, 0, 10]), tmp_path / "a", ["inverse.png"]).facts
    assert facts["status"] == "degraded"
    assert facts["frames_by_status"] == {"ok": 2, "degraded": 0, "blind": 2}
    changes = [(change["first_frame"], change["status"]) for change in facts["status_changes"]]
    assert changes == [(0, "ok"), (1, "blind"), (3, "ok")]
    assert facts["shots"][0]["inverse_range"] == pytest.approx([0.25, 0.5])
    assert not np.any(PIL.Image.open(tmp_path / "a.inverse/000001.png"))
    assert record(made_up([0, 0]), tmp_path / "b").facts["status"] == "blind"


WIDE_RIG = Rig.parallel(box_scene.CAMERA, 1.0)
"""A disparity of 2 is 100 m, and one of 10 is 20 m."""


@pytest.mark.parametrize(("wall", "pngs"), [(10, 3), (2, 0)])
def test_a_video_that_turns_far_gets_frames_that_hold_it(tmp_path, wall, pngs):
    record(made_up([10, 2, 10], rig=WIDE_RIG, walls=[10, wall, 10]), tmp_path / "a")
    boxes = [np.load(path)[60, 85] for path in sorted(tmp_path.glob("a.depth/*.npy"))]
    assert boxes == pytest.approx([20, 100, 20])
    assert len(list(tmp_path.glob("a.depth/*.png"))) == pngs


def test_a_named_png_says_what_it_lost_and_fails_when_that_is_most(tmp_path):
    frames = made_up([2, 2], rig=WIDE_RIG, walls=[10, 10])
    (note,) = record(frames, tmp_path / "a", ["depth.png"]).facts["notes"]
    assert note["share"] == pytest.approx(40 * 50 / (160 * 120))
    with pytest.raises(InputError, match=r"Save depth\.npy"):
        record(made_up([10, 2, 2], rig=WIDE_RIG, walls=[10, 2, 2]), tmp_path / "b", ["depth.png"])
    assert not list(tmp_path.glob("b.*"))
