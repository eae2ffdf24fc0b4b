import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playdepth.geometry.zbuffer import ZBuffer

STORED = np.array([0.001, 0.25, 0.5, 0.999])


@pytest.mark.parametrize(
    ("buffer", "expected"),
    [
        (ZBuffer(2, 50), 100 / (50 - STORED * 48)),
        (ZBuffer(2, 50, reversed=True), 100 / (2 + STORED * 48)),
        (ZBuffer(2), 2 / (1 - STORED)),
        (ZBuffer(2, reversed=True), 2 / STORED),
    ],
)
def test_matches_the_textbook_formulas(buffer, expected):
    np.testing.assert_allclose(buffer.depth(STORED), expected, rtol=1e-6)


def test_the_far_plane_is_sky_and_impossible_values_are_unknown():
    stored = [0, 1, 1.5, -0.1, np.nan]
    np.testing.assert_equal(ZBuffer(2, 50).depth(stored), [2, np.inf, np.nan, np.nan, np.nan])
    np.testing.assert_equal(ZBuffer(2, 50, True).depth(stored)[:2], [np.inf, 2])


def test_a_projection_that_overshoots_infinity_gives_no_negative_depth():
    depth = ZBuffer.from_coefficients(0.999, -0.5).depth([0.899, 0.9995])
    np.testing.assert_allclose(depth, [5, np.inf], rtol=1e-6)


@given(st.floats(0.01, 10), st.sampled_from([20, 1e4, math.inf]), st.booleans())
def test_coefficients_give_back_the_planes(near, far, backwards):
    slope = (1 if backwards else -1) / (1 / near - 1 / far)
    offset = (0 if backwards else 1) - slope / far
    buffer = ZBuffer.from_coefficients(offset, slope)
    assert buffer.reversed == backwards
    assert (buffer.near, 1 / buffer.far) == pytest.approx((near, 1 / far))
