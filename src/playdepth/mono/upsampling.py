"""Enlarging a depth map to a photo's size, with its edges on the photo's outlines.

Smooth regions are interpolated and never look at the photo, so texture cannot print into them.
At a jump in depth, each pixel goes wholly to the near or the far side, by a vote of the cells
around it in which those of its own colour count most.
"""

import cv2
import numpy as np

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands

_REACH = 2  # cells on each side that vote
_LEAST_JUMP = 0.04  # in log depth
_ABRUPTNESS = 0.5  # the share of a 7-cell span's range that lies in its middle 3; a slope has 1/3
_SPREAD = 1.0  # of a vote's weight with distance, in cells
_COLOUR_SPREAD = 30.0  # and with the summed differences of red, green and blue
_SKY = 40.0  # stands for the sky's log depth, since infinity cannot be interpolated

_Taps = tuple[np.ndarray, np.ndarray]


def upsample_depth(
    log_depth: Map, guide: Image, photo: Image, *, snap: bool = True, threads: int | None = None
) -> Map:
    """Depth at the size of `photo`, from log depth at the size of `guide`, a small copy of it.

    Log depth lies within 15 of zero, or is +inf for sky. Without `snap` this is plain bilinear.
    """
    size, sky = photo.shape[1::-1], np.isposinf(log_depth)
    levels = np.where(sky, np.float32(_SKY), log_depth)
    if not snap:
        depth = cv2.resize(np.exp(_sky_filled(log_depth, sky)), size)
        depth[cv2.resize(sky.astype(np.float32), size) > 0.5] = np.inf
        return depth
    depth = cv2.resize(np.exp(levels), size)
    (low, high), (wide_low, wide_high) = _extremes(levels, 3), _extremes(levels, 7)
    step = high - low
    jumps = (step > _LEAST_JUMP) & (step > _ABRUPTNESS * (wide_high - wide_low))
    likeness = np.exp(-np.arange(3 * 255 + 1) / _COLOUR_SPREAD).astype(np.float32) + 1e-3
    taps = _taps(size[1], levels.shape[0]), _taps(size[0], levels.shape[1])

    def snap_band(band: tuple[int, int]) -> None:
        _snap(levels, step, jumps, guide, photo, likeness, taps, *band, depth)

    for_each(snap_band, row_bands(len(photo), 128), threads)
    return depth


def _extremes(values: Map, side: int) -> tuple[np.ndarray, np.ndarray]:
    window = np.ones((side, side), np.uint8)
    return cv2.erode(values, window), cv2.dilate(values, window)


def _sky_filled(log_depth: Map, sky: Mask) -> Map:
    """Sky cells at the depth of the farthest solid cell beside them."""
    solid = np.where(sky, np.float32(-_SKY), log_depth)
    return np.where(sky, _extremes(solid, 3)[1], log_depth)


def _taps(pixels: int, cells: int) -> _Taps:
    """For each pixel along an axis: its cell, and the weights of the cells around that one."""
    places = (np.arange(pixels) + 0.5) * (cells / pixels)
    own = places.astype(np.int64)
    distances = (own + 0.5 - places)[:, None] + np.arange(-_REACH, _REACH + 1)
    return own, np.exp(-0.5 * (distances / _SPREAD) ** 2).astype(np.float32)


@kernel
def _snap(
    levels: Map,
    step: Map,
    jumps: Mask,
    guide: Image,
    photo: Image,
    likeness: Map,
    taps: tuple[_Taps, _Taps],
    top: int,
    bottom: int,
    depth: Map,
) -> None:
    """Rewrite the pixels of `depth` that lie in a jump's cell or in the sky."""
    rows, columns = levels.shape
    (cell_rows, down), (cell_columns, across) = taps
    for y in range(top, bottom):
        row = cell_rows[y]
        first_row, last_row = max(row - _REACH, 0), min(row + _REACH + 1, rows)
        for x in range(depth.shape[1]):
            column = cell_columns[x]
            if not jumps[row, column]:
                if levels[row, column] == _SKY:
                    depth[y, x] = np.inf
                continue
            first, last = max(column - _REACH, 0), min(column + _REACH + 1, columns)
            low = high = levels[row, column]
            for v in range(max(row - 1, 0), min(row + 2, rows)):
                for u in range(max(column - 1, 0), min(column + 2, columns)):
                    low, high = min(low, levels[v, u]), max(high, levels[v, u])
            middle, jump = (low + high) / 2, high - low

            vote = near = near_weight = far = far_weight = 0.0
            for v in range(first_row, last_row):
                for u in range(first, last):
                    if levels[v, u] == _SKY and high != _SKY:
                        continue
                    weight = down[y, v - row + _REACH] * across[x, u - column + _REACH]
                    difference = 0
                    for channel in range(3):
                        difference += abs(np.int32(photo[y, x, channel]) - guide[v, u, channel])
                    # Cells on the ramp between the two sides say little about either.
                    side = min(max((levels[v, u] - middle) / jump, -0.5), 0.5)
                    vote += weight * likeness[difference] * side
                    weight /= 0.02 + (step[v, u] / jump) ** 2
                    if side > 0:
                        far, far_weight = far + weight * levels[v, u], far_weight + weight
                    else:
                        near, near_weight = near + weight * levels[v, u], near_weight + weight
            if vote <= 0:
                depth[y, x] = np.exp(near / near_weight)
            else:
                depth[y, x] = np.inf if high == _SKY else np.exp(far / far_weight)
