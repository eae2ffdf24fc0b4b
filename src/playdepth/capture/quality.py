"""Why a frame is dropped."""

from enum import StrEnum

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.datasets.checks import find_faults
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image, Map


class Drop(StrEnum):
    NO_SCENE = "menu or loading screen"
    UNREADABLE = "passes changed or unreadable"
    EMPTY = "empty depth"
    CLOSE_UP = "wall close-up"
    DARK = "too dark"
    DULL = "little to see"
    DUPLICATE = "near-duplicate"
    EDGES = "colour and depth disagree"
    NO_PROJECTION = "no projection to shift"
    NO_WARP = "views do not warp"
    MOVED = "scene would not hold still"


_FAULTS = {"empty-depth": Drop.EMPTY, "edges-disagree": Drop.EDGES, "no-warp": Drop.NO_WARP}


def flaw(sample: Sample) -> Drop | None:
    """What makes a frame useless, whoever chose the view."""
    if faults := find_faults(sample):
        return _FAULTS[faults[0].code]
    if _depth_ratio(sample, 0.005) < 1.4:
        return Drop.CLOSE_UP
    return Drop.DARK if _brightness(sample, 0.95) < 12 else None


def dullness(sample: Sample) -> Drop | None:
    """Higher standards, for a profile that can simply look elsewhere."""
    if _depth_ratio(sample, 0.15) < 1.9:
        return Drop.CLOSE_UP
    if _brightness(sample, 0.5) < 36:
        return Drop.DARK
    washed_out = _brightness(sample, 0.9) - _brightness(sample, 0.1) < 24
    mostly_sky = np.isfinite(_subsampled(sample.depth)).mean() < 0.4
    return Drop.DULL if washed_out or mostly_sky or _edge_density(sample) < 0.06 else None


def views_agree(disparity: Map, occluded: np.ndarray) -> bool:
    """Whether most of what should be in both views has the same depth in both."""
    in_frame = np.arange(disparity.shape[1]) >= disparity
    return bool(in_frame.any()) and occluded[in_frame].mean() < 0.15


def same_picture(first: Image, second: Image) -> bool:
    return first.shape == second.shape and cv2.absdiff(first, second).mean() < 0.5


def same_geometry(first: Sample, second: Sample, *, particles: bool = False) -> bool:
    """Whether a relit view shows the same surfaces, apart from any rain in front of them."""
    depth, again = first.depth, second.depth
    if depth is None or again is None or depth.shape != again.shape:
        return False
    nearer, farther = (again < 0.99 * depth).mean(), (again > 1.01 * depth).mean()
    return bool(farther < 0.003 and nearer < (0.25 if particles else 0.003))


def _subsampled(values: np.ndarray | None) -> np.ndarray:
    assert values is not None
    stride = max(1, len(values) // 48)
    return values[::stride, ::stride]


def _brightness(sample: Sample, quantile: float) -> float:
    levels = np.sort(_subsampled(sample.left).max(axis=2), axis=None)
    return float(levels[int(quantile * len(levels))])


def _depth_ratio(sample: Sample, tail: float) -> float:
    """Far over near, leaving out a share `tail` of the pixels at each end."""
    if sample.kind == Kind.AFFINE_INVERSE:
        return np.inf  # ratios mean nothing
    depth = _subsampled(sample.depth)
    depths = np.sort(depth[~np.isnan(depth)])
    cut = int(tail * len(depths))
    return float(depths[-1 - cut]) / float(depths[cut]) if len(depths) else 0.0


def _edge_density(sample: Sample) -> float:
    """The share of a thumbnail's pixels that lie at an edge or a crease."""
    inverse = 1 / _subsampled(sample.depth)
    bend = np.abs(cv2.Laplacian(inverse, cv2.CV_32F))
    return float((bend > 0.05 * inverse).mean())
