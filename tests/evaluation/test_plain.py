"""Functions, folders of saved predictions, and two models side by side."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import playdepth
from playdepth import InputError, Prediction, evaluate
from playdepth.evaluation import compare
from playdepth.formats.maps import write_pfm, write_png16
from tests.datasets.made import boxes

SAMPLE = boxes(name="yard/007")


@pytest.mark.parametrize(
    ("kind", "distort"),
    [
        ("metric", lambda z: z[None, None]),
        ("scale", lambda z: 7 * z),
        ("affine-inverse", lambda z: 3 / z + 2),
        ("affine-inverse", lambda z: 3 / z - 1),
        ("affine-log", lambda z: z**0.4),
        ("ordinal", lambda z: z - 5),
    ],
)
def test_a_perfect_function_scores_no_error(kind, distort):
    report = evaluate(lambda image: distort(SAMPLE.depth), [SAMPLE], kind=kind)
    assert report.scores["AbsRel"] < 1e-4


def test_inverse_depth_becomes_depth():
    image, inverse = np.zeros((1, 4, 3), np.uint8), [[4, 0.5, 0, np.nan]]
    depth = Prediction.from_inverse(image, inverse).depth
    np.testing.assert_array_equal(depth, [[0.25, 2, np.inf, np.nan]])
    with pytest.raises(InputError, match="image's size"):
        Prediction.from_inverse(image, [[1]])


def test_disparity_at_another_size_is_in_its_own_pixels():
    def doubled(left, right):
        return 2 * SAMPLE.disparity.repeat(2, axis=0).repeat(2, axis=1)

    report = evaluate(doubled, [SAMPLE])
    assert (report.model, report.scores["EPE"]) == ("doubled", 0)
    assert report.scores["AbsRel"] < 1e-5


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (lambda image: SAMPLE.depth, None, "Say what"),
        (lambda image: SAMPLE.depth, "metres", "no kind 'metres'"),
        (lambda image: SAMPLE.depth, "affine-inverse", "ordered backwards"),
        (lambda image: 1 / SAMPLE.depth, "scale", "ordered backwards"),
        (lambda left, right: -SAMPLE.disparity, None, "ordered backwards"),
        (lambda image: image, "scale", "not a picture"),
        (lambda image: None, "scale", "one number for each pixel"),
    ],
)
def test_a_function_that_cannot_be_scored_is_refused(function, kind, message):
    with pytest.raises(InputError, match=message):
        evaluate(function, [SAMPLE], kind=kind)


@pytest.mark.parametrize(
    ("name", "kind", "layer"),
    [("gfd", "scale", "depth.npy"), ("sgm", "disparity", "disparity.pfm")],
)
def test_saved_predictions_score_the_same_as_the_live_model(name, kind, layer, tmp_path):
    model, samples = playdepth.load(name), [boxes(n, name=f"frame {n}") for n in (1, 10)]
    for sample in samples:
        views = (sample.left, sample.right)[: model.views]
        result = model.predict(*views, rig=sample.rig)
        result.save(tmp_path, layer, "preview.png", "inverse.png", "image.png", stem=sample.name)
    # A network may get these boxes backwards, so its truth is made from its own answer.
    samples = [
        replace(each, depth=model.predict(each.left).depth ** 2) if model.views == 1 else each
        for each in samples
    ]
    live, saved = evaluate(model, samples), evaluate(tmp_path, samples, kind=kind)
    np.testing.assert_equal(saved.as_dict()["rows"], live.as_dict()["rows"])


@pytest.mark.parametrize(
    "file", ["yard/007.npy", "007.PFM", "rgb_007_pred.npy", "yard/007/disp0.pfm", "a/b/007.png"]
)
def test_a_saved_map_is_found_by_its_name(file, tmp_path):
    (path := tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    np.save(tmp_path / "0070.npy", 2 * SAMPLE.depth)
    large = cv2.resize(SAMPLE.depth, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    writers = {".npy": np.save, ".pfm": write_pfm, ".png": lambda *to: write_png16(*to, scale=1000)}
    writers[path.suffix.lower()](path, large)
    assert evaluate(tmp_path, [SAMPLE], kind="metric").scores["AbsRel"] < 1e-3


def test_saved_integers_are_millimetres(tmp_path):
    np.save(tmp_path / "007.npy", np.rint(1000 * SAMPLE.depth).astype(np.uint16))
    assert evaluate(tmp_path, [SAMPLE], kind="metric").scores["AbsRel"] < 1e-3


def test_a_missing_or_ambiguous_map_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"yard/007: .* has no scale map"):
        evaluate(tmp_path, [SAMPLE], kind="scale")
    np.save(tmp_path / "007.npy", SAMPLE.depth)
    with pytest.raises(InputError, match="also fits sample yard/007"):
        evaluate(tmp_path, [SAMPLE, boxes(name="hall/007")], kind="scale")
    np.save(tmp_path / "007_pred.npy", SAMPLE.depth)
    with pytest.raises(InputError, match="Both"):
        evaluate(tmp_path, [SAMPLE], kind="scale")


def off_by(shares):
    remaining = iter(shares)
    return lambda image: SAMPLE.depth * (1 + next(remaining))


def test_differences_are_paired():
    samples = [boxes(name=str(n), scene=str(n)) for n in range(20)]
    errors = np.linspace(0.1, 0.9, 20)
    changes = np.random.default_rng(0).normal(0.01, 0.005, 20)
    changes[3] = 0.04
    result = compare(off_by(errors), off_by(errors + changes), samples, kinds=("metric",) * 2)
    found = result.differences["AbsRel"]
    assert (found.a, found.difference) == pytest.approx((0.5, changes.mean()), rel=1e-3)
    margin = 1.96 * changes.std() / 20**0.5
    assert np.ptp(found.interval) == pytest.approx(2 * margin, rel=0.15)
    assert next(iter(result.largest.items())) == ("3", pytest.approx(0.04, rel=1e-3))


def test_views_of_one_scene_do_not_narrow_the_interval():
    def width(views):
        samples = [boxes(scene=str(n)) for n in range(6) for _ in range(views)]
        changes = np.repeat(np.linspace(0, 0.1, 6), views)
        result = compare(off_by(0 * changes), off_by(changes), samples, kinds=("metric",) * 2)
        return np.ptp(result.differences["AbsRel"].interval)

    assert width(4) == pytest.approx(width(1))


def test_two_models_get_the_looser_alignment():
    result = compare(off_by([0.5]), off_by([0.5]), [SAMPLE], kinds=("metric", "scale"))
    assert "median-scaled" in result.a.rows["depth"].protocol
    assert result.differences["AbsRel"].a < 1e-5
