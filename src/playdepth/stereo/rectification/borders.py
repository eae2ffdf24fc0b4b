"""Keeping the empty borders of warped views out of the result."""

import numpy as np

from playdepth.geometry.arrays import Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.alignment import Alignment


def mask_borders(match: Match, alignment: Alignment) -> None:
    """In place: NaN where the left view has no image, and a fill where only the right has none."""
    if alignment.right_warp is None:
        return
    right = alignment.right_warp.valid
    left = alignment.left_warp.valid if alignment.left_warp else np.ones_like(right)
    _mask(*match, left, right)


@kernel
def _mask(
    disparity: Map, confidence: Map, measured: Mask, occluded: Mask, left: Mask, right: Mask
) -> None:
    height = disparity.shape[0]
    # Borders are thin, so the rows nearer the middle hold the best guess for them.
    for y in range(height // 2, height):
        _mask_row(disparity, confidence, measured, occluded, left, right, y, max(y - 1, 0))
    for y in range(height // 2 - 1, -1, -1):
        _mask_row(disparity, confidence, measured, occluded, left, right, y, y + 1)


@kernel(inline="always")
def _mask_row(
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
    left: Mask,
    right: Mask,
    y: int,
    inner: int,
) -> None:
    width = disparity.shape[1]
    for x in range(width):
        partner = min(max(int(x - disparity[y, x] + 0.5), 0), width - 1)
        if left[y, x] and right[y, partner]:
            continue
        confidence[y, x], measured[y, x], occluded[y, x] = 0, False, left[y, x]
        if not left[y, x]:
            disparity[y, x] = np.nan
        elif left[inner, x] and not right[y, x]:
            disparity[y, x] = disparity[inner, x]
