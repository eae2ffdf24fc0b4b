import numpy as np
import pytest

from playdepth.stereo.levelling import level
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.refinement.candidates import COUNT, propose
from playdepth.stereo.refinement.features import network_inputs
from playdepth.stereo.refinement.matches import gather_matches
from playdepth.stereo.refinement.planes import fit_planes
from tests.stereo.pairs import with_card


@pytest.fixture(scope="module")
def card():
    left, right, truth = with_card(160, 240, 8, 32, (50, 120, 60))
    return gather_matches(level(left, right, SearchRange())), truth[::2, ::2]


def test_every_match_lines_up_with_the_left_view(card):
    matches, truth = card
    for cells in (matches.unfiltered[::2, ::2], matches.from_right, matches.half):
        assert np.mean(np.abs(cells - truth) < 1) > 0.88
    assert np.mean(np.abs(matches.quarter - truth) < 2) > 0.8
    assert np.mean(matches.from_right_confidence[28:52, 50:58] < 0) > 0.8  # behind the card


def test_some_candidate_is_right_nearly_everywhere(card):
    matches, truth = card
    candidates = propose(matches, np.s_[0:, 0:]).disparities
    assert np.mean(np.abs(candidates - truth).min(0) < 1) > 0.999


def test_a_right_candidate_matches_better_than_a_wrong_one(card):
    matches, truth = card
    inputs = network_inputs(matches)
    error = np.abs(
        inputs["base"] + inputs["offsets"][:COUNT] / 16 - np.pad(truth, ((0, 0), (0, 8)))
    )
    misfit, census = inputs["features"][1 : 2 * COUNT : 2], inputs["features"][48 : 48 + COUNT]
    for cost in (misfit, census):
        assert np.median(cost[error < 0.5]) + 10 < np.median(cost[error > 4])


def test_a_window_sees_what_the_whole_image_does(card):
    whole = network_inputs(card[0], threads=1)
    part = network_inputs(card[0], np.s_[16:64, 32:112], threads=3)
    np.testing.assert_array_equal(part["base"], whole["base"][:, 16:64, 32:112])
    np.testing.assert_array_equal(part["features"][48:53], whole["features"][48:53, 16:64, 32:112])


def test_a_plane_crosses_a_hole_and_ignores_another_surface():
    y, x = np.mgrid[:64, :96].astype(np.float32)
    slope = 20 + 0.1 * x - 0.2 * y
    own, reliable = slope.copy(), np.ones((64, 96), np.uint8)
    own[:, 64:] = 70
    own[24:40, 32:56], reliable[24:40, 32:56] = 18, 0
    fitted = np.empty_like(own)
    fit_planes(own, reliable, 8, 5, fitted)
    np.testing.assert_allclose(fitted[24:40, 32:56], slope[24:40, 32:56], atol=0.05)
    np.testing.assert_allclose(fitted[:, 64:], 70, atol=0.05)
