import cv2
import numpy as np
import pytest

import playdepth
from playdepth.stereo.levelling import level
from playdepth.stereo.matching.search_range import SearchRange
from tests.stereo.pairs import shifted

Y, X = np.indices((200, 300), np.float32)
U, V = X / 150 - 1, Y / 100 - 1


def lowered(image, rows):
    return cv2.remap(image, X, Y - rows, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def levelled(left, right):
    return level(left, right, SearchRange()).right


@pytest.mark.parametrize(
    "rows", [0.4 + 0 * U, -0.7 * U, 0.3 + 0.3 * V - 0.4 * U * V], ids=["shift", "roll", "bend"]
)
@pytest.mark.parametrize("gain", [1, 0.6])
def test_a_row_error_is_undone(rows, gain):
    left, right = shifted(200, 300, 12)
    # No resampling could bring back the very finest detail.
    left, right = (cv2.GaussianBlur(view, (0, 0), 0.8) for view in (left, right))
    right = cv2.convertScaleAbs(right, alpha=gain)
    moved = lowered(right, rows)
    before, after = (
        cv2.absdiff(each, right[..., 0].copy())[8:-8].mean()
        for each in (moved[..., 0].copy(), levelled(left, moved))
    )
    assert after < 0.4 * before


def test_a_level_pair_is_not_resampled():
    left, right = shifted(200, 300, 7.3)
    np.testing.assert_array_equal(levelled(left, right), right[..., 0])


def test_slanted_stripes_are_not_taken_for_a_row_error():
    left, right = ((128 + 90 * np.sin((X + Y + d) / 5)).astype(np.uint8) for d in (0, 4.5))
    pair = (cv2.cvtColor(view, cv2.COLOR_GRAY2RGB) for view in (left, right))
    np.testing.assert_array_equal(levelled(*pair), right)


def test_refined_matches_nearly_level_grain_through_a_row_error():
    """On such a texture, half a pixel up looks like three pixels along."""
    rng = np.random.default_rng(0)
    grain = cv2.GaussianBlur(rng.normal(size=(300, 320)).astype(np.float32), (0, 0), 6, sigmaY=1)
    grain = cv2.warpAffine(grain / grain.std(), np.array([[1, 0, 0], [0.17, 1, -60]]), (320, 200))
    left, right = shifted(200, 300, 12)
    for view, start in (left, 0), (right, 12):
        view[70:130] = (128 + 30 * grain[70:130, start : start + 300, None]).clip(0, 255)
    result = playdepth.load("refined").match(left, lowered(right, 0.5 + 0 * U))
    assert np.median(np.abs(result.disparity[80:120, 30:] - 12)) < 0.4
