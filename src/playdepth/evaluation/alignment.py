"""Removing what a prediction does not claim to know, before it is scored."""

from enum import StrEnum

import numpy as np

from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map, Mask


class Alignment(StrEnum):
    NONE = "none"
    MEDIAN = "median"
    INVERSE = "inverse"
    LOG = "log"
    MOMENTS = "moments"


DESCRIPTIONS = {
    Alignment.NONE: "no alignment",
    Alignment.MEDIAN: "median-scaled",
    Alignment.INVERSE: "scale and shift fitted in inverse depth",
    Alignment.LOG: "scale and shift fitted in log depth",
    Alignment.MOMENTS: "mean and deviation matched",
}

# From the least freedom to the most.
_BY_KIND = {
    Kind.METRIC: Alignment.NONE,
    Kind.SCALE: Alignment.MEDIAN,
    Kind.AFFINE_INVERSE: Alignment.INVERSE,
    Kind.AFFINE_LOG: Alignment.LOG,
    Kind.ORDINAL: Alignment.MOMENTS,
}


def alignment_for(*kinds: Kind) -> Alignment:
    """The alignment for whichever of the predictions and the truth knows least."""
    return _BY_KIND[max(map(Kind, kinds), key=list(_BY_KIND).index)]


def align(
    estimate: Map,
    truth: Map,
    scored: Mask,
    alignment: Alignment,
    moments: tuple[float, float] | None = None,
) -> Map:
    """The whole of `estimate`, fitted to `truth` on the scored pixels. Sky stays infinite.

    `moments` is a mean and deviation to impose in place of the truth's own.
    """
    if alignment is Alignment.NONE:
        return estimate
    usable = scored & (estimate > 0)
    if alignment in (Alignment.LOG, Alignment.MOMENTS):
        usable &= np.isfinite(estimate)
    source, target = estimate[usable], truth[usable]
    if not source.size:
        return estimate
    with np.errstate(all="ignore"):
        if alignment is Alignment.MEDIAN:
            wanted, found = (np.median(each, overwrite_input=True) for each in (target, source))
            return estimate * (wanted / found)
        if alignment is Alignment.INVERSE:
            scale, shift = _fit_line(np.reciprocal(source), np.reciprocal(target))
            return np.reciprocal(np.maximum(scale / estimate + shift, 0))
        if alignment is Alignment.LOG:
            scale, shift = _fit_line(np.log(source), np.log(target))
            return np.exp(scale * np.log(estimate) + shift)
        mean, deviation = moments or (target.mean(), target.std())
        gain = np.float32(deviation / (source.std() or 1))
        return (estimate - source.mean()) * gain + np.float32(mean)


def _fit_line(x: Map, y: Map) -> tuple[float, float]:
    """Least squares, but never a falling line, which would reward a map that has near for far."""
    x_mean, y_mean = x.mean(dtype=np.float64), y.mean(dtype=np.float64)
    centred = x - x_mean
    spread = np.square(centred).sum()
    scale = max((centred * (y - y_mean)).sum() / spread, 0) if spread > 0 else 0
    return float(scale), float(y_mean - scale * x_mean)
