"""Depth from inverse depth, and metres for a relative map from a few depths that are known."""

import numpy as np

from playdepth.geometry.arrays import Map
from playdepth.geometry.kind import Kind
from playdepth.runtime.errors import InputError

_MIN_SPREAD = 1.2
"""Known depths closer together than this ratio cannot tell a shift from a scale."""


def depth_from_inverse(inverse: Map) -> Map:
    """1 / inverse. Networks for inverse depth learn to put the sky at zero, so that is +inf."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.reciprocal(np.where(inverse <= 0, np.float32(0), inverse))


def fit_depth(depth: Map, kind: Kind, known: Map) -> tuple[Map, bool]:
    """`depth` bent, as far as its kind allows, to agree with `known`, which is NaN elsewhere.

    Also returns whether the known depths settled everything that the kind leaves open.
    A few wrong ones among many do no harm.
    """
    usable = (known > 0) & (depth > 0) & np.isfinite(known) & np.isfinite(depth)
    if not usable.any():
        raise InputError(
            "No known depth falls on a pixel that has depth. Pick a point on a solid surface."
        )
    step = max(1, int(usable.sum()) // 50_000)
    relative, metres = (values[usable][::step].astype(np.float64) for values in (depth, known))
    scale_only = kind in (Kind.METRIC, Kind.SCALE)
    if scale_only or metres.max() < _MIN_SPREAD * metres.min() or not np.ptp(relative):
        return depth * np.float32(np.median(metres / relative)), scale_only

    inverse = kind == Kind.AFFINE_INVERSE
    encode = np.reciprocal if inverse else np.log
    slope, shift = robust_fit(
        np.column_stack([encode(relative), np.ones_like(relative)]), encode(metres)
    ).astype(np.float32)
    if slope <= 0:
        raise InputError(
            "The known depths are in the opposite order to the depth map. "
            "Check that each point is given as x, then y."
        )
    with np.errstate(divide="ignore", over="ignore"):
        fitted = encode(depth) * slope + shift
        fitted = np.reciprocal(np.maximum(fitted, 0)) if inverse else np.exp(fitted)
    fitted[np.isposinf(depth)] = np.inf
    return fitted, kind != Kind.ORDINAL


def robust_fit(design: np.ndarray, target: np.ndarray, *, rounds: int = 8) -> np.ndarray:
    """Least squares for `design @ x = target`, reweighted so that outliers count for little."""
    weights = np.ones_like(target)
    for _ in range(rounds):
        weighted = design.T * weights
        solution = np.linalg.lstsq(weighted @ design, weighted @ target, rcond=None)[0]
        error = np.abs(design @ solution - target)
        weights = 1 / (1 + (error / (2 * np.median(error) + 1e-12)) ** 2)
    return solution
