import numpy as np
import pytest

import playdepth
from playdepth.stereo.models import refined
from tests.stereo.pairs import shifted, texture, with_card


@pytest.fixture(scope="module")
def model():
    return playdepth.load("refined")


def test_it_is_the_stereo_default(model):
    pair = shifted(60, 90, 7)
    np.testing.assert_array_equal(
        playdepth.predict(*pair).disparity, model.predict(*pair).disparity
    )


@pytest.mark.parametrize("disparity", [3.5, 70, -25])
def test_a_poster_stays_flat_at_any_signed_disparity(model, disparity):
    result = model.match(*shifted(151, 263, disparity))
    assert result.disparity.shape == (151, 263)
    assert np.percentile(np.abs(result.disparity[result.measured] - disparity), 99) < 0.5
    assert result.measured.mean() > 0.6


def test_it_solves_a_random_dot_pair_and_marks_what_is_hidden(model):
    dots = np.random.default_rng(0).integers(0, 2, (2, 160, 260), np.uint8) * 255
    left, right = dots[0, :, :240].copy(), dots[0, :, 6:246].copy()
    left[50:110, 120:180] = right[50:110, 100:160] = dots[1, :60, :60]
    truth = np.full((160, 240), 6)
    truth[50:110, 120:180] = 20
    result = model.predict(left, right)
    assert np.mean(np.abs(result.disparity - truth) < 1) > 0.97
    assert result.occluded[54:106, 109:117].mean() > 0.8
    assert result.occluded[:, 190:].mean() < 0.02


def test_a_blank_pair_has_low_confidence(model):
    blank = np.full((96, 128, 3), 140, np.uint8)
    assert model.predict(blank, blank).confidence.mean() < 0.3


def test_tiles_join_without_seams(model, monkeypatch):
    left, right, _ = with_card(300, 420, 5, 22, (100, 170, 90))
    whole = model.match(left, right).disparity
    monkeypatch.setattr(refined, "_TILE", 80)
    assert np.mean(np.abs(model.match(left, right).disparity - whole) < 0.5) > 0.99


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (33, 5)])
def test_tiny_images_keep_their_size(model, shape):
    result = model.match(texture(*shape, seed=1), texture(*shape, seed=2))
    assert result.disparity.shape == shape
    assert np.isfinite(result.disparity).all()


def test_a_given_range_bounds_the_result():
    result = playdepth.load("refined", min_disparity=2, max_disparity=9).match(*shifted(60, 90, 9))
    assert 2 <= result.disparity.min() <= result.disparity.max() <= 9
