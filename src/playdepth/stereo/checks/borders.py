"""Keeping what lies outside the views' masks out of the result."""

from collections.abc import Callable

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.rectifier import RectifiedPair

_EVERYWHERE = np.ones((0, 0), bool)


def match_inside_bars(matcher: Callable[[Image, Image], Match], pair: RectifiedPair) -> Match:
    """Match only the box that holds the scene: a blank bar would pull it towards infinity."""
    masked = pair.frame.left_mask is not None or pair.frame.right_mask is not None
    if not masked or pair.left_mask is None or pair.right_mask is None:
        return matcher(pair.left, pair.right)
    x, y, width, height = cv2.boundingRect((pair.left_mask | pair.right_mask).view(np.uint8))
    if not width:
        return matcher(pair.left, pair.right)
    box = np.s_[y : y + height, x : x + width]
    inner = matcher(np.ascontiguousarray(pair.left[box]), np.ascontiguousarray(pair.right[box]))
    bars = (y, len(pair.left) - y - height), (x, pair.left.shape[1] - x - width)
    return Match._make(np.pad(layer, bars) for layer in inner)


def mask_borders(match: Match, left: Mask | None, right: Mask | None) -> Mask:
    """In place: NaN where the left view has no scene, and a fill where only the right has none.

    Returns the pixels that have a scene in both. An empty mask is all of them.
    """
    if left is None and right is None:
        return _EVERYWHERE
    in_scene = np.ones(match.disparity.shape, bool)
    masks = (
        in_scene.copy() if m is None else np.require(m, bool, ["C", "W"]) for m in (left, right)
    )
    _mask(*match, *masks, in_scene)
    return in_scene


@kernel
def _mask(
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
    left: Mask,
    right: Mask,
    in_scene: Mask,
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
            in_scene[y, x] = False
            if not left[y, x]:
                disparity[y, x] = np.nan
            elif left[inner, x] and not right[y, x]:
                disparity[y, x] = disparity[inner, x]
