import math
from dataclasses import replace

import numpy as np
import pytest

from playdepth import Camera, InputError, Kind, Prediction, Sample, Status, evaluate, open_dataset
from playdepth.mono.pipeline import Estimate, MonoEstimator
from tests.datasets.made import boxes


class Replay:
    """A model that gives prepared maps, one a call."""

    name = "replay"

    def __init__(self, *maps, views=1, kind=Kind.METRIC):
        self.maps, self.views, self.kind, self.shown = iter(maps), views, kind, []

    def predict(self, left, right=None, rig=None):
        self.shown.append(left.shape[:2])
        values = np.broadcast_to(np.float32(next(self.maps)), left.shape[:2]).copy()
        disparity = values if self.views == 2 else None
        depth = rig.depth(values) if rig else values
        return Prediction(left, depth, self.kind, values, values > 0, disparity)


def flat(shape, **fields):
    image = np.zeros((*shape, 3), np.uint8)
    return Sample(image, image, **fields)


def two_pairs(benchmark):
    """One wrong pixel of one, and none of three but for an occluded one."""
    small = flat((1, 1), disparity=np.float32([[10]]), occluded=np.bool_([[0]]), scene="Vintage")
    large = flat((1, 4), disparity=np.float32([[1] * 4]), occluded=np.bool_([[1, 0, 0, 0]]))
    samples = [replace(sample, benchmark=benchmark) for sample in (small, large)]
    return evaluate(Replay(20, [9, 1, 1, 1], views=2), samples)


def test_the_headline_is_the_mean_over_images_of_non_occluded_pixels():
    report = two_pairs("")
    assert report.scores["bad-2"] == 50
    assert report.rows["non-occluded"].pooled["bad-2"] == 25
    assert report.rows["all"].scores["bad-2"] == 62.5
    assert report.rows["all"].images["1"]["EPE"] == 2


@pytest.mark.parametrize(
    ("benchmark", "expected"), [("kitti2015", 40), ("kitti2012", 50), ("middlebury", 100 / 3)]
)
def test_each_set_is_also_averaged_its_own_way(benchmark, expected):
    assert two_pairs(benchmark).rows["official"].scores["D1"] == pytest.approx(expected)


@pytest.mark.parametrize(("benchmark", "bad"), [("middlebury", 25), ("eth3d", 0), ("kitti2015", 0)])
def test_each_set_treats_holes_its_own_way(benchmark, bad):
    sample = flat((1, 4), disparity=np.ones((1, 4), np.float32), benchmark=benchmark)
    report = evaluate(Replay([1, np.nan, 1, 1], views=2), [sample])
    assert report.scores["bad-1"] == 25
    official = report.rows["official"].scores
    assert (official["bad-1"], official["coverage"]) == (bad, 75)


def test_stereo_depth_is_not_aligned_and_sky_is_not_scored():
    sample = boxes()
    sample.depth[:9], sample.disparity[:9] = np.inf, 0
    estimate = np.where(sample.disparity == 0, 50, sample.disparity / 1.1)
    report = evaluate(Replay(estimate, views=2), [sample])
    assert report.scores["AbsRel"] == pytest.approx(0.1, rel=1e-4)
    assert report.scores["bad-2"] == 0
    assert "no alignment" in report.rows["depth"].protocol


@pytest.mark.parametrize(
    ("kind", "distort", "words"),
    [
        (Kind.SCALE, lambda z: 7 * z, "median-scaled"),
        (Kind.AFFINE_INVERSE, lambda z: 1 / (3 / z + 2), "inverse depth"),
        (Kind.AFFINE_LOG, lambda z: 2 * z**0.4, "log depth"),
        (Kind.ORDINAL, lambda z: 3 * z + 5, "mean and deviation"),
    ],
)
def test_alignment_removes_only_what_the_kind_leaves_open(kind, distort, words):
    sample = boxes()
    report = evaluate(Replay(distort(sample.depth), kind=kind), [sample])
    assert report.scores["AbsRel"] < 1e-4
    assert (report.scores["WHDR"], report.scores["boundary-F"]) == (0, 1)
    assert words in report.rows["depth"].protocol
    assert evaluate(Replay(distort(sample.depth)), [sample]).scores["AbsRel"] > 0.2


@pytest.mark.parametrize("kind", list(Kind))
def test_a_prediction_that_is_ordered_backwards_is_refused(kind):
    sample = boxes()
    with pytest.raises(InputError, match=r"ordered backwards.*Prediction\.from_inverse"):
        evaluate(Replay(1 / sample.depth, kind=kind), [sample])


def test_one_backwards_image_among_good_ones_is_scored_and_not_rescued():
    depth = boxes().depth
    report = evaluate(Replay(1 / depth, depth, depth, kind=Kind.AFFINE_LOG), [boxes(name="")] * 3)
    assert report.rows["depth"].images["0"]["AbsRel"] > 0.3
    assert report.rows["depth"].images["0"]["WHDR"] == 100


class Watching(MonoEstimator):
    name, kind = "watching", Kind.SCALE

    def estimate(self, image, camera):
        self.camera = camera
        return Estimate(np.ones(image.shape[:2], np.float32))


def test_a_model_gets_the_camera_of_what_it_is_shown():
    camera, model = Camera(200, 200, 106, 141.5, 213, 284), Watching()
    sample = boxes(height=284, width=213, camera=camera)
    evaluate(model, [sample])
    assert model.camera == camera
    evaluate(model, [sample], protocol="make3d-monodepth2")
    assert model.camera == Camera(200, 200, 106, 141.5 - 88, 213, 107)


def test_a_users_own_predict_gets_the_field_of_view_if_it_takes_one():
    class Own:
        name, views = "own", 1

        def predict(self, left, fov=None):
            return Prediction.from_depth(left, np.full(left.shape[:2], fov), "metric")

    sample = flat((2, 2), depth=np.full((2, 2), 40, np.float32), camera=Camera.from_fov(60, 2, 2))
    assert evaluate(Own(), [sample]).scores["AbsRel"] == pytest.approx(0.5)


def test_blind_and_degraded_images_are_named():
    statuses = iter([Status.OK, Status.BLIND, Status.DEGRADED, Status.BLIND])

    def doubting(image):
        prediction = Prediction.from_depth(image, boxes().depth, "metric")
        return replace(prediction, status=next(statuses))

    report = evaluate(doubting, [boxes(name=name) for name in "abcd"])
    assert (report.as_dict()["blind"], report.as_dict()["degraded"]) == (["b", "d"], ["c"])
    assert "blind on 2 of 4 images" in str(report)


def test_truth_that_is_only_up_to_scale_aligns_a_metric_model():
    sample = boxes(kind=Kind.SCALE)
    assert evaluate(Replay(3 * sample.depth), [sample]).scores["AbsRel"] < 1e-5


def test_nyu_crops_caps_and_charges_for_sky_and_holes():
    truth = np.full((480, 640), 2, np.float32)
    estimate = truth.copy()
    estimate[:45], truth[45:58], estimate[58], estimate[59] = 9, 11, np.inf, np.nan
    scores = evaluate(Replay(estimate), [flat((480, 640), depth=truth, benchmark="nyu")]).scores
    assert scores["AbsRel"] == pytest.approx(2 * 4 / 413)
    assert scores["coverage"] == pytest.approx(100 * 412 / 413)


def test_an_image_with_no_truth_does_not_count_as_perfect():
    empty, whole = (flat((2, 2), depth=np.full((2, 2), z, np.float32)) for z in (np.nan, 2))
    assert evaluate(Replay(3, 3), [empty, whole]).scores["AbsRel"] == 0.5
    report = evaluate(Replay(3), [empty])
    assert math.isnan(report.scores["AbsRel"])
    assert report.as_dict()["scores"]["AbsRel"] is None


def test_make3d_has_c1_c2_and_the_central_band():
    truth = np.full((55, 305), 10, np.float32)
    truth[:11] = 80
    sample = flat((284, 213), depth=truth, benchmark="make3d")
    rows = evaluate(Replay(20), [sample]).rows
    assert rows["depth, make3d-c1"].scores["AbsRel"] == 1
    assert rows["depth, make3d-c2"].scores["AbsRel"] == pytest.approx(0.8 * 1 + 0.2 * 0.75)
    model = Replay(20)
    scores = evaluate(model, [sample], protocol="make3d-monodepth2").scores
    assert model.shown == [(107, 213)]
    assert scores["RMSE-log"] == pytest.approx(math.log10(2))


def test_diw_scores_the_order_of_its_pairs():
    sample = flat((1, 2), kind=Kind.ORDINAL, benchmark="diw", meta={"pairs": [[0, 1, 0, 0, 1]]})
    assert evaluate(Replay([1, 2], [2, 1], [1, 1], [1, 9]), [sample] * 4).scores == {"WHDR": 50}


def test_a_single_image_model_is_scored_on_disparity():
    disparity = np.float32([[4, 10, 20, 40]])  # the first is beyond 80 m
    sample = flat((1, 4), disparity=disparity, kind=Kind.SCALE, benchmark="kitti2015")
    assert evaluate(Replay([1, 4, 2, 1]), [sample]).scores["AbsRel"] < 1e-6


def test_the_constant_map_never_sees_an_images_own_truth():
    report = evaluate(Replay(1, 1), [boxes(0), boxes(1)])
    assert report.rows["constant map"].scores["AbsRel"] > 0.3
    report = evaluate(Replay(1, 1), [boxes(0), boxes(0)])
    assert report.rows["constant map"].scores["AbsRel"] < 0.1


def test_the_constant_map_on_nyu(real_data):
    samples = open_dataset(real_data / "nyu")[::4]
    rows = evaluate(Replay(*[1] * len(samples), kind=Kind.SCALE), samples).rows
    assert 0.22 < rows["constant map"].scores["AbsRel"] < 0.3 < rows["depth"].scores["AbsRel"]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "no samples"),
        ([replace(boxes(), right=None)], {}, "has one view"),
        ([flat((2, 2))], {}, "no ground truth"),
        ([boxes(), boxes(benchmark="eth3d")], {}, "protocols differ"),
        ([boxes()], {"protocol": "nyc"}, "no protocol 'nyc'"),
        ([boxes()], {"align": "mean"}, "no alignment 'mean'"),
        ([boxes()], {"max_depth": 0}, "cap is 0"),
        ([boxes()], {"kind": "scale"}, "states its own kind"),
        ([replace(boxes(), depth=None)], {"align": "log"}, "align is for scores of depth"),
        ([replace(boxes(), depth=None)], {"max_depth": 9}, "max_depth is for scores of depth"),
    ],
)
def test_what_cannot_be_scored_is_refused(samples, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(Replay(4, 4, views=2), samples, **options)
