"""A camera that sees nothing says so, and a pixel with no evidence is not measured."""

from functools import cache

import cv2
import numpy as np
import pytest

import playdepth
from benchmarks.faults import GRAINS, dimmed, noise_pair, noise_view
from playdepth import Rig
from playdepth.stereo.checks.evidence import drop_unsupported
from playdepth.stereo.checks.surfaces import SURFACE, find_surfaces
from playdepth.stereo.matching.padding import read_only
from tests.stereo.pairs import shifted, with_card

RIG = Rig.from_focal(400, 0.1)
MATCHERS = ["sgm", "refined"]
load = cache(playdepth.load)


def noise(seed, size=(320, 240), mean=8):
    return noise_view(np.random.default_rng(seed), size, "white", mean, 2, 0)


def assert_blind(result):
    assert (result.status, [note.code for note in result.notes]) == ("blind", ["blind"])
    assert not result.measured.any()
    assert not len(result.points())


@pytest.mark.parametrize("name", MATCHERS)
@pytest.mark.parametrize("seed", range(len(GRAINS)), ids=GRAINS)
def test_noise_of_any_grain_is_blind(name, seed):
    assert_blind(load(name).predict(*noise_pair(seed, [(240, 180)]), RIG))


@pytest.mark.parametrize("name", [*MATCHERS, "ssd", "coarse-refine"])
@pytest.mark.parametrize("fault", ["noise", "black", "white", "left covered", "right covered"])
def test_every_model_knows_when_it_is_blind(name, fault):
    scene, size = shifted(120, 160, 9)[0], (160, 120)
    views = {
        "noise": (noise(0, size), noise(1, size)),
        "black": (0 * scene, 0 * scene),
        "white": (scene | 255, scene | 255),
        "left covered": (noise(0, size), scene),
        "right covered": (scene, noise(0, size)),
    }
    assert_blind(load(name).predict(*views[fault], RIG))


def test_no_checks_does_not_make_noise_a_measurement():
    assert_blind(load("sgm", checks=False).predict(noise(0), noise(1), RIG))


def test_a_pattern_that_both_views_share_is_no_scene():
    pattern = noise(2, mean=20)
    result = load("sgm").predict(noise(0) + pattern, noise(1) + pattern, RIG)
    assert (result.status, result.measured.any()) == ("blind", False)


@pytest.mark.parametrize("name", MATCHERS)
def test_a_half_covered_lens_is_degraded(name):
    left, right = shifted(240, 320, 9)
    right[:, 150:] = noise(0)[:, 150:]
    result = load(name).predict(left, right, RIG)
    assert (result.status, result.notes[-1].code) == ("degraded", "partly-blind")
    assert result.measured[:, 15:150].mean() > 0.9
    assert not result.measured[:, 200:].any()


def test_the_band_outside_the_right_view_is_no_fault():
    result = load("sgm").predict(*shifted(120, 320, 130), RIG)
    assert (result.status, result.measured[:, :125].any()) == ("ok", False)


@pytest.mark.parametrize("name", MATCHERS)
def test_a_lit_object_in_the_dark_is_seen_and_the_dark_is_not(name):
    left, right = noise(0), noise(1)
    left[100:140, 150:190] = right[100:140, 130:170] = shifted(40, 40, 0)[0]
    result = load(name).predict(left, right, RIG)
    assert result.status == "degraded"
    assert result.trusted()[105:135, 155:185].mean() > 0.9
    assert np.percentile(result.points().points[:, 2], (2, 98)) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("name", MATCHERS)
def test_a_tenth_of_the_light_is_enough(name):
    rng = np.random.default_rng(0)
    left, right, truth = with_card(160, 240, 8, 20, (50, 120, 60))
    result = load(name).predict(dimmed(left, rng, 1), dimmed(right, rng, 1), RIG)
    assert result.status == "ok"
    assert np.mean(result.trusted() & (np.abs(result.disparity - truth) < 1)) > 0.8


@pytest.mark.parametrize("name", [*MATCHERS, "ssd"])
@pytest.mark.parametrize("level", [0, 255])
def test_a_clipped_area_is_not_measured_but_a_highlight_is(name, level):
    left, right = shifted(160, 240, 9)
    for view, x in (left, 109), (right, 100):
        view[41:90, x : x + 50] = view[120:125, x : x + 5] = level
    result = load(name).predict(left, right, RIG)
    assert not result.measured[41:90, 109:159].any()
    assert result.measured[120:125, 109:114].mean() > 0.8
    assert result.status == "ok"


def test_a_stray_speck_is_dropped_and_a_small_object_is_kept():
    left, right, disparity = with_card(120, 160, 6, 30, (40, 100, 12))
    disparity[80:84, 70:76] = 50
    measured = np.ones(disparity.shape, bool)
    drop_unsupported(
        read_only(left), read_only(right), disparity, np.ones_like(disparity), measured
    )
    np.testing.assert_array_equal(measured, disparity != 50)


@pytest.mark.parametrize("seed", range(5))
def test_surfaces_are_the_connected_components(seed):
    levels = np.random.default_rng(seed).integers(3, size=(30, 71)).astype(np.uint8)
    runs = find_surfaces(10 * levels.astype(np.float32), np.ones(levels.shape, bool))
    expected = sum(
        cv2.connectedComponents((levels == level).view(np.uint8), connectivity=4)[0] - 1
        for level in range(3)
    )
    assert len(np.unique(runs[:, SURFACE])) == expected


@pytest.mark.parametrize("name", MATCHERS)
def test_euroc_has_no_window_and_no_stray_point(real_data, name):
    cameras = [real_data / "cameras" / "euroc" / "mav0" / side for side in ("cam0", "cam1")]
    rig = playdepth.read_rig(*(camera / "sensor.yaml" for camera in cameras))
    for path in (cameras[0] / "data").glob("*.png"):
        result = load(name).predict(path, cameras[1] / "data" / path.name, rig)
        assert result.status == "ok"
        assert result.measured[:100][result.image[:100, :, 0] == 255].mean() < 0.01
        assert result.points().points[:, 2].min() == pytest.approx(1.09, abs=0.04)


@pytest.mark.parametrize("name", MATCHERS)
def test_a_near_chessboard_in_a_bare_room_is_not_degraded(real_data, name):
    folder = real_data / "cameras" / "opencv_chessboard"
    rig = playdepth.read_rig(folder / "intrinsics.yml", folder / "extrinsics.yml")
    assert load(name).predict(folder / "left12.jpg", folder / "right12.jpg", rig).status == "ok"
