import json
import tracemalloc
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

from playdepth.formats.maps import read_png16
from playdepth.outputs import recording
from playdepth.sources.video import Clip
from playdepth.video.stream import Frame
from tests import box_scene


def film(path, count, **options):
    frames = (np.hstack(box_scene.pair(pan=number)) for number in range(count))
    return box_scene.write_video(path, frames, **options)


def made_up(boxes, shots=None, *, live=False):
    """Frames of a perfect model, with the box at each disparity in turn."""
    exact = box_scene.exact()
    for number, box in enumerate(boxes):
        disparity = exact.disparity.copy()
        disparity[box_scene.BOX_AREA] = box
        result = replace(exact, disparity=disparity, depth=box_scene.RIG.depth(disparity))
        clip = Clip(Fraction(30), None, live)
        yield Frame(result, number, number / 30, clip, shots[number] if shots else 0)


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
    assert {path.name for path in out.iterdir()} == names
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
    recording.record(frames, tmp_path / "a", ["inverse.png", "preview.mp4", "info.json"])
    paths = sorted((tmp_path / "a.inverse").iterdir())
    levels = [PIL.Image.open(path).getpixel((85, 60)) for path in paths]
    assert levels == pytest.approx([32767, 32767, 65535, 65535, 65535, 65535], abs=2)
    colours = [picture[60, 85].astype(int) for _, picture in decoded(tmp_path / "a.preview.mp4")]
    assert colours[0].argmax() == 1
    assert np.abs(colours[2] - colours[4]).max() < 10
    shots = json.loads((tmp_path / "a.info.json").read_text())["shots"]
    assert [shot["first_frame"] for shot in shots] == [0, 4]


def test_memory_does_not_grow_with_the_video(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "LOOKAHEAD_BYTES", 5_000_000)
    peaks = []
    for count in 10, 100:
        tracemalloc.start()
        recording.record(made_up([10] * count), tmp_path / "a", ["preview.mp4"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 500_000
    assert len(decoded(tmp_path / "a.preview.mp4")) == 100


def test_ctrl_c_ends_a_live_recording_in_good_order(tmp_path):
    def interrupted():
        yield from made_up([10] * 3, live=True)
        raise KeyboardInterrupt

    _, facts = recording.record(interrupted(), tmp_path / "camera")
    assert facts["frames"] == len(decoded(tmp_path / "camera.preview.mp4")) == 3
    assert len(list((tmp_path / "camera.depth").iterdir())) == 3
