import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import playdepth
from playdepth.stereo.matching.ssd import match_blocks
from tests.stereo.pairs import shifted, with_card


def plain_sums(left, right, disparities, window):
    left, right = (np.pad(view.astype(int), window // 2, mode="edge") for view in (left, right))
    columns = np.arange(left.shape[1])
    squares = [(left - right[:, (columns - d).clip(0, columns[-1])]) ** 2 for d in disparities]
    sums = sliding_window_view(np.stack(squares, -1), (window, window), (0, 1)).sum((-1, -2))
    seen = np.arange(sums.shape[1])[:, None] - disparities
    return np.where((seen >= 0) & (seen < sums.shape[1]), sums, np.inf)


@pytest.mark.parametrize("window", [1, 5, 9])
def test_measured_pixels_are_plain_winners_and_holes_take_the_nearest(window):
    left, right = (view[..., 0] for view in with_card(40, 60, 2, 9, (10, 30, 20))[:2])
    disparities = np.arange(-3, 13)
    winners = disparities[plain_sums(left, right, disparities, window).argmin(-1)]
    match = match_blocks(left, right, -3, 12, window=window)
    assert 0.5 < match.measured.mean() < 0.98
    for y, measured in enumerate(match.measured):
        known = np.flatnonzero(measured)
        nearest = known[np.abs(np.arange(60)[:, None] - known).argmin(1)]
        np.testing.assert_array_equal(match.disparity[y], winners[y, nearest])


def test_it_finds_its_own_range():
    result = playdepth.load("ssd").predict(*shifted(100, 200, 37))
    assert np.mean(result.disparity[:, 37:] == 37) > 0.99


@pytest.mark.parametrize("window", [0, 8, 999])
def test_a_window_is_odd_and_bounded(window):
    with pytest.raises(playdepth.InputError, match="odd"):
        playdepth.load("ssd", window=window)
