"""Scoring one disparity map: by our rule for every set, and by each set's own."""

from collections.abc import Callable

import numpy as np

from playdepth.core.sample import Sample
from playdepth.evaluation.metrics import disparity_errors
from playdepth.evaluation.protocols import Averaging
from playdepth.evaluation.report import Measurement
from playdepth.geometry.arrays import Map, Mask

_HALF_WEIGHT_SCENES = ("PianoL", "Playroom", "Playtable", "Shelves", "Vintage")
_SCENEFLOW_LIMIT = 192


def score_disparity(estimate: Map, truth: Map, sample: Sample) -> list[Measurement]:
    known = np.isfinite(truth)
    if sample.depth is not None and sample.depth.shape == truth.shape:
        known &= ~np.isposinf(sample.depth)
    visible = known if sample.occluded is None else known & ~sample.occluded
    regions = {"non-occluded": visible, "all": known}
    if sample.occluded is None:
        del regions["non-occluded"]
    elif sample.meta.get("truth") == "non-occluded":
        del regions["all"]
    measurements = [
        Measurement(
            name,
            f"{name} pixels with truth, holes wrong",
            disparity_errors(estimate[region], truth[region]),
        )
        for name, region in regions.items()
    ]
    if official := _OFFICIAL.get(sample.benchmark):
        measurements.append(official(estimate, truth, known, visible, sample))
    return measurements


def _middlebury(
    estimate: Map, truth: Map, known: Mask, visible: Mask, sample: Sample
) -> Measurement:
    values = estimate[visible]
    values = np.where(np.isfinite(values), values.clip(0, sample.meta.get("ndisp")), np.nan)
    tally = disparity_errors(values.round() if sample.meta.get("isint") else values, truth[visible])
    protocol = "Middlebury: non-occluded, clipped to ndisp, holes wrong, at the size given"
    weight = 0.5 if sample.scene in _HALF_WEIGHT_SCENES else 1
    return Measurement("official", protocol, tally, Averaging.WEIGHTED, weight)


def _eth3d(estimate: Map, truth: Map, known: Mask, visible: Mask, sample: Sample) -> Measurement:
    values = np.where(np.abs(estimate) <= estimate.shape[1], estimate, np.nan)
    found = visible & np.isfinite(values)
    tally = disparity_errors(values[found], truth[found])
    tally["coverage"] = disparity_errors(values[visible], truth[visible])["coverage"]
    return Measurement("official", "ETH3D: non-occluded, holes left out", tally)


def _kitti(estimate: Map, truth: Map, known: Mask, visible: Mask, sample: Sample) -> Measurement:
    is_2015 = sample.benchmark == "kitti2015"
    region = known if is_2015 else visible
    tally = disparity_errors(_filled_as_kitti(estimate)[region], truth[region])
    tally["coverage"] = disparity_errors(estimate[region], truth[region])["coverage"]
    if is_2015:
        protocol = f"KITTI 2015: {sample.meta.get('truth', 'all')} pixels with truth, holes filled"
        return Measurement("official", protocol, tally, Averaging.POOLED)
    return Measurement("official", "KITTI 2012: non-occluded, holes filled", tally)


def _sceneflow(
    estimate: Map, truth: Map, known: Mask, visible: Mask, sample: Sample
) -> Measurement:
    region = known & (truth < _SCENEFLOW_LIMIT)
    protocol = f"SceneFlow custom: true disparity under {_SCENEFLOW_LIMIT}, holes wrong"
    return Measurement("official", protocol, disparity_errors(estimate[region], truth[region]))


def _filled_as_kitti(estimate: Map) -> Map:
    """Holes take the smaller of their row neighbours; empty top and bottom rows, the next one."""
    valid = np.isfinite(estimate)
    if valid.all() or not valid.any():
        return estimate
    values, columns = np.where(valid, estimate, np.nan), np.arange(estimate.shape[1])
    before = np.maximum.accumulate(np.where(valid, columns, 0), axis=1)
    after = np.minimum.accumulate(np.where(valid, columns, columns[-1])[:, ::-1], axis=1)[:, ::-1]
    filled = np.fmin(*(np.take_along_axis(values, side, axis=1) for side in (before, after)))
    rows = np.flatnonzero(valid.any(axis=1))
    return filled[np.arange(len(filled)).clip(rows[0], rows[-1])]


_OFFICIAL: dict[str, Callable[[Map, Map, Mask, Mask, Sample], Measurement]] = {
    "middlebury": _middlebury,
    "eth3d": _eth3d,
    "kitti2012": _kitti,
    "kitti2015": _kitti,
    "sceneflow": _sceneflow,
}
