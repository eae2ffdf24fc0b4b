"""Real programs on a real (software) driver."""

import numpy as np
import pytest

from playdepth.capture import Profile, record
from playdepth.datasets import open_dataset
from playdepth.geometry import Kind


def capture_one(command, folder, **options):
    record(command, folder, count=1, interval=0, headless=True, **options)
    return open_dataset(folder)[0]


@pytest.mark.parametrize("words", ["legacy", "forward --egl", "deferred", "reversed"])
def test_opengl_depth_is_exact_and_the_hud_is_gone(room, check_room, check_right, tmp_path, words):
    sample = capture_one(room(*words.split()), tmp_path, stereo=True, baseline=0.5)
    assert sample.kind == Kind.SCALE
    assert not sample.rig.metric
    check_room(sample)
    check_right(sample)
    np.testing.assert_allclose(sample.normals[-5, 20], (0, -1, 0), atol=0.02)


@pytest.mark.parametrize("style", ["legacy", "reversed"])
def test_multisampled_depth_is_exact_away_from_edges(room, check_room, tmp_path, style):
    sample = capture_one(room(style, "--samples", 4), tmp_path, metres_per_unit=1)
    assert sample.kind == Kind.METRIC
    check_room(sample, mixed_pixels=2.5 / 180)  # the rows where the wall begins and ends


def test_depth_is_called_relative_when_no_projection_is_found(room, tmp_path):
    sample = capture_one(room("hidden"), tmp_path)
    assert (sample.kind, sample.camera) == (Kind.AFFINE_INVERSE, None)
    floor = 1 / sample.depth[110:, 5]  # inverse depth grows evenly down a floor
    np.testing.assert_allclose(np.diff(floor), np.diff(floor).mean(), rtol=0.02)
    assert floor[-1] > floor[0]


def test_an_8k_frame(room, check_room, tmp_path):
    sample = capture_one(room("forward", "--size", 7680, 4320, "--frames", 4), tmp_path)
    assert sample.left.shape == (4320, 7680, 3)
    check_room(sample)


@pytest.mark.parametrize("version", ["9", "9-shader", "11"])
def test_direct3d_under_wine(direct3d_room, check_room, check_right, tmp_path, version):
    sample = capture_one([*direct3d_room, version], tmp_path, stereo=True, baseline=0.5)
    # Direct3D 9 puts pixel centres at whole numbers.
    centre = (159.5, 89.5) if version == "11" else (160, 90)
    assert (sample.camera.cx, sample.camera.cy) == pytest.approx(centre)
    check_room(sample)
    check_right(sample)


def test_the_clock_freezes_and_steps(room, tmp_path):
    def play(session):
        game = session.launch(room("forward"))  # it moves one unit a second, and wraps at four
        for seconds in (0.001, 400.5):
            game.advance(seconds, step=seconds / 5)
            session.shoot("room")
            session.shoot("room")  # frozen, so the same again
        session.game.advance(0.1)

    report = record(Profile("room", play), tmp_path, timeout=20)
    assert report.dropped == {"near-duplicate": 2}
    assert report.seconds < 200
    before, after = (np.argmax(each.depth[90] < 6) for each in open_dataset(tmp_path))
    assert (before - after) * 5 / 135 % 4 == pytest.approx(0.5, abs=0.04)
