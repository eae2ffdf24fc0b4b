"""The disparities among which the network chooses for each cell."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map
from playdepth.runtime.kernels import kernel
from playdepth.stereo.refinement.matches import Matches
from playdepth.stereo.refinement.planes import fit_planes

COUNT = 18
DIRECTIONS = ((0, -1), (0, 1), (-1, 0), (1, 0))
_STEP = 3

Window = tuple[slice, slice]


class Candidates(NamedTuple):
    disparities: Map
    """(COUNT, h, w). The first is `sgm`'s."""
    reliable: NDArray[np.uint8]
    """Cells that both views matched alike."""
    distances: NDArray[np.int16]
    """(4, h, w): cells to the nearest reliable one in each of the `DIRECTIONS`; 0 for none."""


def propose(matches: Matches, window: Window) -> Candidates:
    """Candidates for a window of cells: the matches, and what reliable surfaces nearby imply."""
    match = matches.match
    own = np.ascontiguousarray(match.disparity[::2, ::2][window])
    sure = match.confidence[::2, ::2][window] > 0.5
    reliable = (sure & (np.abs(matches.from_right[window] - own) <= 1)).view(np.uint8)
    # The rim of a reliable region is often its neighbour's depth, smeared over the edge.
    inner = cv2.erode(reliable, np.ones((3, 3), np.uint8))

    disparities = np.empty((COUNT, *own.shape), np.float32)
    distances = np.empty((4, *own.shape), np.int16)
    disparities[0] = own
    disparities[1] = matches.unfiltered[::2, ::2][window]
    disparities[2] = matches.from_right[window]
    disparities[3] = matches.half[window]
    disparities[4] = matches.quarter[window]
    around = cv2.copyMakeBorder(own, *[_STEP] * 4, cv2.BORDER_REPLICATE)
    for index, (dy, dx) in enumerate(DIRECTIONS):
        _nearest(own, inner, dy, dx, disparities[5 + index], distances[index])
        disparities[9 + index] = around[_STEP * (1 + dy) :, _STEP * (1 + dx) :][
            : len(own), : own.shape[1]
        ]
    _between(disparities[5:7], distances[0:2], disparities[13])
    _between(disparities[7:9], distances[2:4], disparities[14])
    fit_planes(own, reliable, 4, 2, disparities[15])
    fit_planes(own, reliable, 8, 5, disparities[16])
    # The background that shows through gaps in a near object.
    farthest = cv2.erode(np.where(inner, own, np.float32(np.inf)), np.ones((25, 25), np.uint8))
    disparities[17] = np.where(farthest < np.finfo(np.float32).max, farthest, own)
    return Candidates(disparities, reliable, distances)


@kernel
def _nearest(
    own: Map, source: NDArray[np.uint8], dy: int, dx: int, value: Map, distance: NDArray[np.int16]
) -> None:
    """The nearest source cell along (dy, dx), or the cell itself at distance 0 if there is none."""
    height, width = own.shape
    for row in range(height):
        y = row if dy <= 0 else height - 1 - row
        for column in range(width):
            x = column if dx <= 0 else width - 1 - column
            here, there = (np.uintp(y), np.uintp(x)), (np.uintp(y + dy), np.uintp(x + dx))
            inside = 0 <= y + dy < height and 0 <= x + dx < width
            if inside and source[there]:
                value[here], distance[here] = own[there], 1
            elif inside and distance[there]:
                value[here], distance[here] = value[there], distance[there] + 1
            else:
                value[here], distance[here] = own[here], 0


@kernel
def _between(ends: Map, distances: NDArray[np.int16], value: Map) -> None:
    """The straight line between the reliable cells on two opposite sides."""
    for y in range(value.shape[0]):
        for x in range(value.shape[1]):
            before, after = np.float32(distances[0, y, x]), np.float32(distances[1, y, x])
            share = before / (before + after) if before * after else np.float32(after > 0)
            value[y, x] = ends[0, y, x] + share * (ends[1, y, x] - ends[0, y, x])
