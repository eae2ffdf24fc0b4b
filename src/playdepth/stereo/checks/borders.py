"""Keeping what lies outside the views' masks out of the result."""

import numpy as np

from playdepth.geometry.arrays import Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.match import Match


def mask_borders(match: Match, left: Mask | None, right: Mask | None) -> Mask | None:
    """In place: NaN where the left view has no scene, and a fill where only the right has none.

    Returns the pixels that have a scene in both. None is all of them.
    """
    if left is None and right is None:
        return None
    seen = np.ones(match.disparity.shape, bool)
    masks = (seen.copy() if m is None else np.require(m, bool, ["C", "W"]) for m in (left, right))
    _mask(*match, *masks, seen)
    return seen


@kernel
def _mask(
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
    left: Mask,
    right: Mask,
    seen: Mask,
) -> None:
    height, width = disparity.shape
    middle = height // 2
    # Borders are thin, so the rows nearer the middle hold the best guess for them: they go first.
    for count in range(height):
        y = middle + count if middle + count < height else height - 1 - count
        inner = max(y - 1, 0) if y >= middle else y + 1
        for x in range(width):
            partner = min(max(int(x - disparity[y, x] + 0.5), 0), width - 1)
            if left[y, x] and right[y, partner]:
                continue
            confidence[y, x], measured[y, x], occluded[y, x] = 0, False, left[y, x]
            seen[y, x] = False
            if not left[y, x]:
                disparity[y, x] = np.nan
            elif left[inner, x] and not right[y, x]:
                disparity[y, x] = disparity[inner, x]
