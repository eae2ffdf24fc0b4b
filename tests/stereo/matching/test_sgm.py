import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playdepth
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.matching.sgm import match_semiglobal
from tests.stereo.pairs import shifted, texture, with_card


@pytest.mark.parametrize("disparity", [0, 5, 12.5, 90, -9, -60])
def test_a_wall_is_found_up_to_every_border_with_no_range_given(disparity):
    match = match_semiglobal(*shifted(120, 240, disparity))
    assert np.mean(np.abs(match.disparity - disparity) < 1) > 0.98
    assert np.median(np.abs(match.disparity - disparity)) < 0.2


def test_what_the_right_camera_cannot_see_is_background_and_not_measured():
    left, right, truth = with_card(160, 240, 8, 32, (50, 120, 60))
    match = match_semiglobal(left, right)
    hidden, off_frame, card = np.s_[56:104, 101:115], np.s_[:, :7], np.s_[56:104, 126:174]
    assert np.mean(np.abs(match.disparity - truth) < 1) > 0.97
    assert np.median(match.disparity[hidden]) == pytest.approx(8, abs=0.5)
    for unseen in (hidden, off_frame):
        assert match.measured[unseen].mean() < 0.1
        assert match.occluded[unseen].mean() > 0.8
    assert match.measured[card].mean() > 0.95
    assert match.confidence[card].mean() > 0.8 > 0.5 > match.confidence[~match.measured].max()


@pytest.mark.parametrize(("side", "card"), [(16, 70), (20, 150), (24, 231), (24, 330), (20, -110)])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_object_far_from_everything_else_is_kept(side, card, seed):
    top, start = 200 + seed, 401 + seed
    left, right, _ = with_card(480, 640, 6, card, (top, start, side), seed)
    centre = match_semiglobal(left, right).disparity[top + side // 2, start + side // 2]
    assert centre == pytest.approx(card, abs=1)


@pytest.mark.parametrize("noise", [0, 2])
def test_a_textureless_pair_has_low_confidence(noise):
    views = np.random.default_rng(0).normal(128, noise, (2, 120, 160, 3)).astype(np.uint8)
    match = match_semiglobal(*views)
    assert np.isfinite(match.disparity).all()
    assert match.confidence.mean() < 0.15
    assert np.mean(match.confidence > 0.5) < 0.1


def test_another_cost_solves_the_same_scene_in_its_own_way():
    left, right, truth = with_card(160, 240, 8, 32, (50, 120, 60))
    other = playdepth.load("sgm", cost="birchfield-tomasi").match(left, right).disparity
    assert np.mean(np.abs(other - truth) < 1) > 0.95
    assert not np.array_equal(other, match_semiglobal(left, right).disparity)


def test_exposure_does_not_matter():
    left, right = shifted(120, 200, 17)
    assert np.median(match_semiglobal(left, right // 3 + 20).disparity) == pytest.approx(
        17, abs=0.1
    )


@given(st.integers(1, 70), st.integers(1, 70), st.integers(-70, 0), st.integers(0, 70))
def test_any_size_gives_values_inside_the_range(height, width, lowest, highest):
    left, right = texture(height, width, 1), texture(height, width, 2)
    match = match_semiglobal(left, right, SearchRange(lowest, highest))
    assert all(layer.shape == (height, width) for layer in match)
    assert lowest <= match.disparity.min() <= match.disparity.max() <= highest
    assert 0 <= match.confidence.min() <= match.confidence.max() <= 1
    assert np.isfinite(match_semiglobal(left, right).disparity).all()


def match_a_tall_pair(threads=None):
    return match_semiglobal(*with_card(620, 130, 4, 20, (280, 60, 50))[:2], threads=threads)


def test_threads_change_nothing():
    alone = match_a_tall_pair(1)
    with ThreadPoolExecutor(3) as pool:
        for match in pool.map(match_a_tall_pair, (2, 3, 7)):
            np.testing.assert_equal(tuple(match), tuple(alone))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_a_fork():
    before = match_a_tall_pair(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        after = pool.apply_async(match_a_tall_pair, (2,)).get(60)
    np.testing.assert_equal(tuple(after), tuple(before))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_disparity": 9, "max_disparity": 3}, "above the maximum"),
        ({"max_disparity": 10**9}, "Narrow the range"),
        ({"max_disparity": 6.5}, "whole number"),
        ({"min_disparity": 500, "max_disparity": 600}, "outside images 80 pixels wide"),
        ({"cost": "ncc"}, "no cost 'ncc'. Choose from census"),
        ({"threads": 0}, "at least 1"),
        ({"disparities": 64}, "no option 'disparities'"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(playdepth.InputError, match=cause):
        playdepth.load("sgm", **options).predict(*shifted(60, 80, 4))


@pytest.mark.parametrize(
    ("folder", "metric", "opencv"),
    [
        ("middlebury/MiddEval3", "bad-2", 13.50),
        ("eth3d", "bad-1", 10.99),
        ("kitti2015", "D1", 7.98),
    ],
)
def test_real_pairs_have_fewer_errors_than_opencv_gives(real_data, folder, metric, opencv):
    assert playdepth.evaluate("sgm", real_data / folder).scores[metric] <= 0.85 * opencv
