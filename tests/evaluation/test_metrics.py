import math

import cv2
import numpy as np
import pytest

from playdepth.evaluation import metrics
from playdepth.evaluation.disparity import _filled_as_kitti
from playdepth.evaluation.protocols import PROTOCOLS, slices


def values(tally):
    return {name: total.value for name, total in tally.items()}


def test_bad_is_strictly_above_and_a_hole_is_bad():
    truth = np.array([10, 10, 10, 100, 10], np.float32)
    scores = values(metrics.disparity_errors(truth + np.array([0, 2, 3.5, 4, np.nan]), truth))
    assert (scores["bad-0.5"], scores["bad-2"], scores["bad-4"]) == (80, 60, 20)
    assert scores["D1"] == 40  # 4 px is under 5% of 100
    assert (scores["EPE"], scores["coverage"]) == (9.5 / 4, 80)


def test_depth_metrics_by_hand():
    scores = values(metrics.depth_errors(np.array([2.0, 3.0]), np.array([2.0, 2.0])))
    error = math.log(1.5)
    assert scores == pytest.approx(
        {"AbsRel": 0.25, "SqRel": 0.25, "RMSE": 0.5**0.5, "RMSE-log": error * 0.5**0.5}
        | {
            "RMSE-SI": error / 2,
            "log10": math.log10(1.5) / 2,
            "delta1": 0.5,
            "delta2": 1,
            "delta3": 1,
        }
    )


def test_an_empty_mask_is_not_zero_error():
    nothing = np.empty(0, np.float32)
    tally = metrics.depth_errors(nothing, nothing) | metrics.disparity_errors(nothing, nothing)
    assert all(map(math.isnan, values(tally).values()))


def test_a_tie_is_in_the_wrong_order():
    first, second = np.array([[2, 2, 1, np.inf], [1, 2, 2, 5]])
    assert metrics.order_errors(first, second, np.ones(4, bool)).value == 50


def test_boundaries_must_be_sharp_and_in_place():
    truth = np.full((60, 60), 2, np.float32)
    truth[:, 30:] = 3
    assert metrics.boundary_f_score(truth, truth).value == 1
    assert metrics.boundary_f_score(truth[:, np.arange(2, 62).clip(0, 59)], truth).value == 1
    assert metrics.boundary_f_score(truth[:, np.arange(5, 65).clip(0, 59)], truth).value == 0
    assert metrics.boundary_f_score(cv2.GaussianBlur(truth, (0, 0), 5), truth).value == 0
    assert math.isnan(metrics.boundary_f_score(truth, np.ones_like(truth)).value)


def test_kitti_fills_with_the_background():
    x = np.nan
    holes = np.array([[x, x, x, x], [x, 5, x, 2], [x, x, x, x], [1, x, x, x]], np.float32)
    filled = [[5, 5, 2, 2], [5, 5, 2, 2], [x, x, x, x], [1, 1, 1, 1]]
    np.testing.assert_array_equal(_filled_as_kitti(holes), filled)


def test_the_published_crops():
    assert slices(PROTOCOLS["nyu"].crop, (480, 640)) == np.s_[45:471, 41:601]
    assert slices(PROTOCOLS["kitti"].crop, (375, 1242)) == np.s_[153:371, 44:1197]
    assert slices(PROTOCOLS["make3d-monodepth2"].crop, (55, 305)) == np.s_[17:38, 0:305]
    assert slices(PROTOCOLS["make3d-monodepth2"].shown, (2272, 1704)) == np.s_[710:1562, 0:1704]


def test_a_large_map_scores_as_one_piece():
    rng = np.random.default_rng(0)
    truth = rng.uniform(1, 9, 100_001).astype(np.float32)
    estimate = truth * np.linspace(1, 3, len(truth), dtype=np.float32)
    depth, logs = metrics.depth_errors(estimate, truth), np.log(estimate / truth)
    assert depth["RMSE-SI"].value == pytest.approx(logs.std(), rel=1e-5)
    assert depth["AbsRel"].value == pytest.approx(1, rel=1e-5)
    bad = metrics.disparity_errors(estimate, truth)["bad-2"]
    assert bad.value == pytest.approx(100 * np.mean(estimate - truth > 2))
