"""What is measured of a single-image model, on generated frames of scenes that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from benchmarks.study.arms import CAP, SIZE
from playdepth import Sample, evaluate, open_dataset
from playdepth.estimators.interface import Estimator
from playdepth.geometry.arrays import Image, Map
from playdepth.models.network_input import fit_image
from playdepth.training.augmentation.windows import fit_map
from playdepth.world import camera_effects

FRAMES = 150
_TINTS = [(1, 0.6, 0.25), (0.25, 0.55, 1), (0.4, 1, 0.4), (1, 0.35, 0.8)]  # gains of linear RGB
_BLUR = 1.5  # sigma in pixels, of 96 across
_SURFACE, _MARGIN = 22, 5  # the side of a flat window, and how much of its rim stays unpainted


def score_views(model: Estimator, views: Path) -> dict[str, float]:
    samples, tints = _held_out(views), cycle(_TINTS)
    report = evaluate(model, samples, max_depth=CAP)
    tinted = _changed(
        samples, lambda image: camera_effects.develop(image, gain=np.power(next(tints), 1 / 2.2))
    )
    blurred = _changed(samples, lambda image: camera_effects.defocus(image, _BLUR))
    leaks = [leak for sample in samples if (leak := brightness_leak(model, sample)) is not None]
    return {
        **report.rows["depth"].scores,
        **{f"constant {k}": score for k, score in report.rows["constant map"].scores.items()},
        "fitted AbsRel": _absrel(model, samples, align="log"),
        "tinted AbsRel": _absrel(model, tinted),
        "blurred AbsRel": _absrel(model, blurred),
        "ripple": float(np.nanmean([ripple(model, sample) for sample in samples])),
        "leak": float(np.mean(np.abs(leaks))),
        "signed leak": float(np.mean(leaks)),
        "surfaces": len(leaks),
    }


def score_conditions(model: Estimator, sets: dict[str, Path]) -> dict[str, float]:
    """AbsRel on the same views in each condition."""
    scores = {}
    for name, folder in sets.items():
        rows = evaluate(model, [_small(s) for s in open_dataset(folder)], max_depth=CAP).rows
        scores[f"{name} AbsRel"] = rows["depth"].scores["AbsRel"]
        scores[f"constant {name} AbsRel"] = rows["constant map"].scores["AbsRel"]
    return scores


def brightness_leak(model: Estimator, sample: Sample) -> float | None:
    """How much farther a patch of a flat surface seems when painted light than dark, in percent.

    The change is taken against the unpainted rim. None where the frame has no flat surface.
    """
    assert sample.depth is not None
    if (window := _flat_window(sample.depth)) is None:
        return None
    patch = np.zeros(sample.depth.shape, bool)
    patch[window][_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = True
    light, dark = (
        np.where(patch[..., None], 0.3 * sample.left + 0.7 * paint, sample.left).astype(np.uint8)
        for paint in (255, 0)
    )
    change = np.log(model.predict(light).depth / model.predict(dark).depth)[window]
    return 100 * float(change[patch[window]].mean() - change[~patch[window]].mean())


def ripple(model: Estimator, sample: Sample) -> float:
    """The mean size of log depth's Laplacian where the truth is smooth, in percent.

    Noise, checkerboards and printed texture all raise it. NaN where nothing is smooth.
    """
    assert sample.depth is not None
    true, predicted = (
        np.abs(cv2.Laplacian(np.log(depth), cv2.CV_32F))
        for depth in (sample.depth, model.predict(sample.left).depth)
    )
    smooth = cv2.erode((true < 0.005).view(np.uint8), np.ones((7, 7), np.uint8)).astype(bool)
    return 100 * float(predicted[smooth].mean()) if smooth.any() else np.nan


def _flat_window(depth: Map) -> tuple[slice, slice] | None:
    """A square in which inverse depth is a plane's, to half a percent."""
    y, x = np.indices((_SURFACE, _SURFACE)).reshape(2, -1)
    plane = np.stack([x, y, np.ones_like(x)], axis=1)
    fit = np.linalg.pinv(plane)
    corners = np.random.default_rng(0).integers(np.subtract(depth.shape, _SURFACE), size=(60, 2))
    for top, left in corners:
        window = np.s_[top : top + _SURFACE, left : left + _SURFACE]
        inverse = 1 / depth[window].ravel()
        if np.abs(plane @ (fit @ inverse) - inverse).max() < 0.005 * inverse.min():
            return window
    return None


def _absrel(model: Estimator, samples: Sequence[Sample], align: str | None = None) -> float:
    return evaluate(model, samples, max_depth=CAP, align=align).scores["AbsRel"]


def _changed(samples: Sequence[Sample], change: Callable[[Image], Image]) -> list[Sample]:
    return [replace(sample, left=change(sample.left)) for sample in samples]


@cache
def _held_out(views: Path) -> list[Sample]:
    return [_small(sample) for sample in open_dataset(views).split("test").shuffled(0)[:FRAMES]]


def _small(sample: Sample) -> Sample:
    """The frame at the networks' own size, so that no resizing hides their artefacts."""
    assert sample.depth is not None
    return Sample(fit_image(sample.left, SIZE), depth=fit_map(sample.depth, SIZE), name=sample.name)
