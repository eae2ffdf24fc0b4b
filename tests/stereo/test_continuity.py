"""Faults of a camera that a single frame does not show, in recordings and live alike."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.stereo import motorcycle
from examples.simulated_camera import RIG, wall
from playdepth import InputError, Rig
from playdepth.core.frame import Frame
from tests.stereo.pairs import texture
from tests.stereo.test_live import noisy
from tests.stereo.test_pipeline import SGM, codes, outcome, scene

WALL = texture(120, 300)
FOCAL = Rig.from_focal(200, 0.12)


@pytest.fixture(params=["for_stream", "for_live_stream"])
def predict(request):
    stream = getattr(SGM, request.param)()
    return lambda left, right, rig=FOCAL: stream(Frame(left, right, rig=rig))


def walls():
    return [cv2.cvtColor(view, cv2.COLOR_GRAY2RGB) for view in wall(RIG, 1.5)]


def panned(pixels):
    """A wall 2 m away."""
    return [WALL[:, start : start + 160].copy() for start in (pixels, pixels + 12)]


@pytest.mark.parametrize("codec_noise", [0, 0.4])
@pytest.mark.parametrize("view", [0, 1])
def test_a_frozen_camera_is_blind_until_it_catches_up(predict, view, codec_noise):
    rng = np.random.default_rng(0)
    for pixels in 0, 2:
        assert outcome(predict(*panned(pixels))) == ([], "ok")
    for pixels in 4, 6, 20, 20, 20:  # the camera comes to rest
        pair = panned(pixels)
        pair[view] = noisy(panned(2)[view] + 0.5, rng, codec_noise)
        assert outcome(predict(*pair)) == (["frozen"], "blind")
    predict(*panned(20))
    result = predict(*panned(20))
    assert outcome(result) == ([], "ok")
    assert np.median(result.depth) == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("noise", [0, 0.4, 2])
def test_a_still_scene_is_not_frozen_by_a_thing_that_one_camera_sees(predict, noise):
    rng = np.random.default_rng(0)
    for number in range(6):
        left, right = (noisy(view, rng, noise) for view in panned(0))
        left[:, : 3 * number] = 30
        assert outcome(predict(left, right)) == ([], "ok")


def test_a_rig_with_no_size_is_rescaled_with_the_frames(predict):
    predict(*panned(0))
    result = predict(
        *(cv2.resize(view, (80, 60), interpolation=cv2.INTER_AREA) for view in panned(0))
    )
    assert np.median(result.depth) == pytest.approx(2, rel=0.02)
    assert outcome(predict(*(view[:60] for view in panned(0)))) == (["refused"], "blind")
    assert np.median(predict(*panned(0)).depth) == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("doubt", ["", "Choose the cameras."])
def test_a_dark_first_frame_does_not_choose_the_reading(predict, doubt):
    pose = RIG.right_from_left.copy()
    pose[:3, :3] = pose[:3, :3].T
    rig = replace(RIG, right_from_left=pose, alternatives=(RIG,), doubt=doubt)
    pair = walls()
    assert predict(*(0 * view for view in pair), rig).status == "blind"
    for _ in range(2):
        result = predict(*pair, rig)
        assert result.status == "ok"
        assert np.nanmedian(result.depth) == pytest.approx(1.5, rel=0.01)


def test_a_swap_in_mid_recording_takes_two_frames_to_believe():
    (left, right, _), predict = scene(), SGM.for_stream()
    predict(Frame(left, right))
    assert outcome(predict(Frame(right, left))) == (["swapped", "order-unknown"], "degraded")
    assert outcome(predict(Frame(right, left))) == (["swapped"], "ok")


def test_a_cameras_faults_are_not_blamed_on_its_calibration():
    rng, left = np.random.default_rng(0), walls()[0]
    with pytest.raises(InputError, match="identical"):
        SGM.predict(left, left, RIG)
    assert codes(SGM.predict(left, noisy(left, rng, 1), RIG)) == ["no-parallax"]

    dark = [noisy(np.full_like(left, 8), rng, 2) for _ in range(2)]
    for view in dark:
        cv2.putText(view, "2027-01-05 19:40:11 CAM", (100, 40), 0, 0.9, (255, 255, 255), 2)
    assert SGM.predict(*dark, RIG).status == "blind"


@pytest.mark.parametrize("blur", [5.5, 8])
def test_a_blurred_view_is_not_blamed_on_the_calibration(blur):
    left, right = motorcycle(640, 432)
    with pytest.raises(InputError, match="focus"):
        SGM.predict(left, cv2.GaussianBlur(right, (0, 0), blur), Rig.from_focal(800, 0.2))
