import socket
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import playdepth
from playdepth import Kind, Status
from playdepth.formats.plots import inverse_depth
from playdepth.stereo.rectification import rectifier as stereo
from playdepth.video.smoothing import FlickerFilter
from playdepth.video.stream import Stream
from tests import box_scene
from tests.box_scene import RIG

ON_BOX = 60, 85


def frames(count, join=np.hstack, **scene):
    return [join(box_scene.pair(pan=number, **scene)) for number in range(count)]


def test_a_stream_aligns_once_and_keeps_an_approaching_obstacle(monkeypatch):
    calls, align = [], stereo.align
    monkeypatch.setattr(stereo, "align", lambda *given: calls.append(given) or align(*given))
    stream = Stream("sgm", RIG)
    for box in 8, 9, 20, 45:
        result = stream.predict(np.hstack(box_scene.pair(box=box)))
        assert result.disparity[ON_BOX] == pytest.approx(box, abs=0.3)
    assert len(calls) == 1


@pytest.mark.parametrize("model", ["sgm", "refined"])
def test_smoothing_does_not_hold_back_an_approaching_obstacle(tmp_path, model):
    boxes = [8, 8, 8, 8, 8, 9, 10, 11, 12, 13, 25, 25]
    video = [np.hstack(box_scene.pair(box=box)) for box in boxes]
    run = Stream(model, RIG).run(box_scene.write_video(tmp_path / "a.mp4", video))
    assert [frame.result.disparity[ON_BOX] for frame in run] == pytest.approx(boxes, abs=0.5)


def test_two_videos_and_over_under(tmp_path):
    views = [
        box_scene.write_video(
            tmp_path / f"{side}.mp4", frames(3 + side, lambda p, side=side: p[side])
        )
        for side in (0, 1)
    ]
    stacked = box_scene.write_video(tmp_path / "stacked.mkv", frames(3, np.vstack))
    for sources, codes in ([stacked], []), (views, ["unequal-lengths"]):
        results = [frame.result for frame in Stream("sgm", RIG).run(*sources)]
        assert [result.depth[ON_BOX] for result in results] == pytest.approx([2] * 3, rel=0.04)
        assert [note.code for note in results[0].notes] == codes


def test_times_count_from_frame_0_even_if_it_has_no_partner(tmp_path):
    for side, name in enumerate("lr"):
        for number in range(side, 3):
            box_scene.write(tmp_path / f"{name}{number}.png", box_scene.pair()[side])
    first, _ = Stream("sgm", RIG).run(tmp_path / "l%d.png", tmp_path / "r%d.png")
    assert (first.number, first.time) == (1, 1 / 30)


def test_a_folder_of_mpo_files_is_a_sequence_of_pairs(tmp_path):
    left, right = map(PIL.Image.fromarray, box_scene.pair())
    for name in "1.mpo", "2.mpo":
        left.save(tmp_path / name, save_all=True, append_images=[right], quality=95)
    depths = [frame.result.depth[ON_BOX] for frame in Stream("sgm", RIG).run(tmp_path)]
    assert depths == pytest.approx([2, 2], rel=0.04)


def test_opening_titles_get_no_depth_and_do_not_end_the_video(tmp_path):
    title = np.hstack([box_scene.texture(seed, 160, 120) for seed in (5, 6)])
    video = box_scene.write_video(tmp_path / "a.mp4", [title, *frames(2)])
    first, *others = Stream("sgm", RIG, layout="side-by-side").run(video)
    assert np.isnan(first.result.depth).all()
    assert [note.code for note in first.result.notes] == ["refused"]
    assert first.result.status == "blind"
    assert [frame.number for frame in others] == [1, 2]


def test_a_cut_starts_a_new_shot_that_owes_nothing_to_the_last(tmp_path):
    video = box_scene.write_video(tmp_path / "a.mp4", frames(4) + frames(3, seed=7, wall=6))
    smoothed, raw = (list(Stream("sgm", RIG).run(video, smooth=on)) for on in (True, False))
    assert [frame.shot for frame in smoothed] == [frame.shot for frame in raw] == [0] * 4 + [1] * 3
    np.testing.assert_array_equal(smoothed[4].result.disparity, raw[4].result.disparity)
    assert not np.array_equal(smoothed[3].result.disparity, raw[3].result.disparity)


def test_the_filter_halves_noise_along_motion():
    rng, flicker = np.random.default_rng(0), FlickerFilter()
    paper = box_scene.texture(0, 260, 120)
    relief = np.tile(np.float32(10 + 3 * np.sin(np.arange(260) / 12)), (120, 1))
    changes = []
    for pan in range(0, 36, 3):
        truth = relief[:, pan : pan + 160]
        noisy = truth + rng.normal(0, 0.2, truth.shape).astype(np.float32)
        result = replace(box_scene.exact(), image=paper[:, pan : pan + 160].copy(), disparity=noisy)
        changes.append((noisy - truth, flicker(result).disparity - truth))
    raw, smoothed = np.swapaxes(changes, 0, 1)[:, 4:]
    assert np.abs(smoothed).mean() < 0.6 * np.abs(raw).mean()
    steps = [np.abs(each[1:, :, :-3] - each[:-1, :, 3:]).mean() for each in (raw, smoothed)]
    assert steps[1] < 0.5 * steps[0]


@pytest.mark.parametrize(("confidence", "least", "most"), [(1.0, 0.8, 1.0), (0.4, 0.0, 0.3)])
def test_a_wall_that_moves_as_one_is_followed_only_if_it_is_sure(confidence, least, most):
    wall, flicker = box_scene.exact(), FlickerFilter()
    flat = np.ones_like(wall.confidence)
    for disparity in [10] * 6 + [11]:
        result = flicker(replace(wall, disparity=disparity * flat, confidence=confidence * flat))
    assert least <= np.median(result.disparity) - 10 <= most


@pytest.mark.parametrize(("kind", "shift"), [(Kind.SCALE, 0), (Kind.AFFINE_INVERSE, 0.3)])
def test_a_single_view_keeps_one_scale_through_a_shot(kind, shift):
    rng, flicker = np.random.default_rng(0), FlickerFilter()
    first = replace(box_scene.Ramp().predict(box_scene.pair()[0]), kind=kind)
    flicker(first)
    for _ in range(8):
        inverse = inverse_depth(first.depth)
        inverse[inverse > 0] = inverse[inverse > 0] * rng.uniform(0.5, 2) + rng.uniform(0, shift)
        result = flicker(replace(first, depth=inverse_depth(inverse)))
        np.testing.assert_allclose(result.depth, first.depth, rtol=0.02)


def test_a_live_stream_drops_frames_and_is_not_smoothed():
    def serve():
        def paced():
            for frame in frames(1) * 60:
                time.sleep(0.02)
                yield frame

        connection, _ = server.accept()
        with connection, connection.makefile("wb", buffering=0) as pipe:
            box_scene.write_video(pipe, paced(), container="mpegts")

    with socket.create_server(("127.0.0.1", 0)) as server:
        sender = threading.Thread(target=serve, daemon=True)
        sender.start()
        stream, seen = Stream(box_scene.Ramp()), []
        for frame in stream.run(f"tcp://127.0.0.1:{server.getsockname()[1]}"):
            seen.append(frame.number)
            np.testing.assert_array_equal(
                frame.result.depth, stream.predict(frame.result.image).depth
            )
            time.sleep(0.15)
        sender.join()
    assert seen[-1] == 59
    assert len(seen) < 40


def test_nothing_is_carried_into_a_blind_frame_or_across_it():
    seen, flicker = box_scene.exact(), FlickerFilter()
    nothing = np.zeros_like(seen.confidence)
    blind = replace(
        seen, disparity=nothing + 30, confidence=nothing, measured=nothing > 0, status=Status.BLIND
    )
    after = replace(seen, disparity=seen.disparity + 20, confidence=nothing + 0.6)
    results = [flicker(result) for result in (seen, seen, blind, after)]
    assert results[2:] == [blind, after]
    assert flicker.shot == 0


def test_a_folder_is_a_sequence_and_is_smoothed(tmp_path):
    for number, frame in enumerate(frames(3)):
        box_scene.write(tmp_path / f"{number + 9}.png", frame)
    smoothed, raw = (list(Stream("sgm", RIG).run(tmp_path, smooth=on)) for on in (True, False))
    assert [(frame.number, frame.time) for frame in raw] == [(0, 0), (1, 1 / 30), (2, 2 / 30)]
    assert not np.array_equal(smoothed[2].result.disparity, raw[2].result.disparity)


def test_the_manuals_example_never_takes_blindness_for_a_clear_path(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs/video.md").read_text(encoding="utf-8")
    example = manual.split("```python")[1].split("```")[0]
    video = box_scene.write_video(tmp_path / "a.mp4", [*frames(1), 0 * frames(1)[0]])
    monkeypatch.setattr(playdepth, "read_rig", lambda path: RIG, raising=False)
    exec(example.replace('"camera:0"', "video"), {"playdepth": playdepth, "video": video})
    seen, dark = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert 1.5 < seen < 2.1
    assert dark == 0
