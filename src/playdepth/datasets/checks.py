"""What can be wrong with one frame. A check reports a fault only on positive evidence."""

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.notes import Note

MIN_KNOWN = 0.005
"""The least share of pixels with a finite value. LiDAR maps have about 0.04."""
MIN_EDGE_AGREEMENT = 1.1
MAX_WARP_MISFIT = 1.25

_EDGE_STEP = 0.08
_EDGE_REACH = 12
_MIN_EDGE_PIXELS = 150
_RIVAL_PEAK = 0.8
"""Thin things have a second edge nearby, so a peak there counts for less."""
_POINTS = 3000
_NOISE = 2.0
"""Grey levels that say nothing about what a picture shows."""


def find_faults(sample: Sample) -> list[Note]:
    """A note for each fault, with the code "empty-depth", "edges-disagree" or "no-warp"."""
    values = nearness(sample)
    if values is None or values.shape != sample.left.shape[:2]:
        return []
    coarse = values[::3, ::3]
    surfaces = coarse[coarse > 0]
    if surfaces.size < MIN_KNOWN * coarse.size:
        return [Note("The depth is empty: all unknown or sky.", "empty-depth")]
    if surfaces.min() == surfaces.max():
        return [Note("The depth is empty: one value everywhere.", "empty-depth")]
    faults = []
    agreement = edge_agreement(sample.left, values)
    if agreement is not None and agreement < MIN_EDGE_AGREEMENT:
        text = f"Colour and depth edges disagree (agreement {agreement:.2f})."
        faults.append(Note(text, "edges-disagree", agreement=agreement))
    misfit = warp_misfit(sample)
    if misfit is not None and misfit > MAX_WARP_MISFIT:
        text = f"The right view does not warp onto the left (misfit {misfit:.2f})."
        faults.append(Note(text, "no-warp", misfit=misfit))
    return faults


def nearness(sample: Sample) -> Map | None:
    """Inverse depth, or else disparity: 0 is sky, and planes are linear in both."""
    if sample.depth is None:
        return sample.disparity
    with np.errstate(divide="ignore"):
        return np.reciprocal(sample.depth, dtype=np.float32)


def occlusion(disparity: Map, right_disparity: Map) -> Mask:
    """The known left pixels that land outside the right view, or on another surface there."""
    width = disparity.shape[1]
    columns = np.rint(np.arange(width, dtype=np.float32) - np.nan_to_num(disparity)).astype(int)
    landed_on = np.take_along_axis(right_disparity, columns.clip(0, width - 1), axis=1)
    agrees = (columns >= 0) & (columns < width) & (np.abs(landed_on - disparity) <= 1)
    return np.isfinite(disparity) & ~agrees


def edge_agreement(image: Image, inverse_depth: Map) -> float | None:
    """The colour contrast across depth edges, over the contrast a few pixels away from them.

    It is about 1 for the depth of another frame, and less for one that lags. None means that the
    frame has too few edges or too little contrast to tell.
    """
    along_rows = _contrast_across_edges(image, inverse_depth)
    along_columns = _contrast_across_edges(image.swapaxes(0, 1), inverse_depth.T)
    # Each way counts alone too, because a flip or a sideways lag spares the edges along it.
    parts = along_rows, along_columns, np.concatenate([along_rows, along_columns])
    return min((each for each in map(_agreement, parts) if each is not None), default=None)


def _agreement(contrast: np.ndarray) -> float | None:
    if len(contrast) < _MIN_EDGE_PIXELS:
        return None
    # The root keeps a few bright edges from outvoting the rest.
    profile = np.sqrt(contrast, dtype=np.float32).mean(axis=0)
    offsets = np.abs(np.arange(len(profile)) - _EDGE_REACH)
    on, away = profile[offsets <= 1].max(), profile[offsets >= 4]
    beside = max(away.mean(), _RIVAL_PEAK * away.max(), 1e-3)
    return float(on / beside) if profile.max() ** 2 > 3 * _NOISE else None


def _contrast_across_edges(image: Image, inverse_depth: Map) -> np.ndarray:
    """(edge pixels, offsets): the colour step along the row, around each jump in depth."""
    stride = max(2, len(image) // 180)
    rows = np.ascontiguousarray(inverse_depth[::stride])
    steps = np.abs(np.diff(rows, axis=1))
    # A slope, however steep, has steps like its neighbours'; a jump does not.
    jumps = steps[:, 1:-1] - np.maximum(steps[:, :-2], steps[:, 2:])
    is_edge = jumps > _EDGE_STEP * np.maximum(rows[:, 1:-2], rows[:, 2:-1])
    y, x = np.divmod(np.flatnonzero(is_edge), max(is_edge.shape[1], 1))
    inside = np.flatnonzero((x >= _EDGE_REACH) & (x < image.shape[1] - _EDGE_REACH - 3))
    chosen = inside[:: 1 + len(inside) // 400]
    columns = x[chosen, None] + np.arange(-_EDGE_REACH, _EDGE_REACH + 3)
    strips = image[y[chosen, None] * stride, columns].astype(np.int16)
    change = np.abs(strips[:, 2:] - strips[:, :-2])
    return change[..., 0] + change[..., 1] + change[..., 2]


def warp_misfit(sample: Sample) -> float | None:
    """The error of warping the right view onto the left, over that of the best wrong warp.

    Below 1, the stated disparity explains the pair best. None means that it cannot be judged.
    """
    disparity = sample.disparity
    if disparity is None and sample.rig is not None and sample.depth is not None:
        disparity = sample.rig.disparity(sample.depth)
    if sample.right is None or disparity is None or max(disparity.shape) >= 2**15 - 1:
        return None
    height, width = disparity.shape
    stride = max(1, round((height * width / _POINTS / 2) ** 0.5))
    y, x = np.mgrid[0:height:stride, 0:width:stride].astype(np.float32)
    shift = disparity[::stride, ::stride]
    usable = (x - shift >= 0) & (x - shift <= width - 1)
    if sample.occluded is not None:
        usable &= ~sample.occluded[::stride, ::stride]
    if usable.sum() < 100:
        return None
    left, right = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (sample.left, sample.right))
    seen, y, x, shift = left[::stride, ::stride][usable], y[usable], x[usable], shift[usable]
    if (contrast := float(seen.std())) < _NOISE:
        return None
    shifts = [shift * factor for factor in (1, 0, -1, 0.5, 0.75, 1.33, 2)]
    shifts += [shift + offset for offset in (-3, 3)]
    places = [(x - each, y) for each in shifts] + [(x - shift, y + offset) for offset in (-3, 3)]
    columns, rows = (np.array(axis, np.float32) for axis in zip(*places, strict=True))
    warped = cv2.remap(right, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # Standardising forgives unequal exposure.
    errors = np.abs(_standardised(warped) - _standardised(seen)).mean(axis=1) + 0.5 / contrast
    # Unrelated views fit every warp alike, and differ by about 1.1 deviations.
    unrelated = 0.4 + 2 * _NOISE / contrast
    return float(errors[0] / min(errors[1:].min(), unrelated))


def _standardised(values: np.ndarray) -> Map:
    centred = values - values.mean(axis=-1, keepdims=True, dtype=np.float32)
    return centred / (centred.std(axis=-1, keepdims=True) + np.float32(1e-3))
