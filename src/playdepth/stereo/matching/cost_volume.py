"""The cost volume, from two images to each pixel's winner.

The volume holds a cost C(p, d) for every pixel p and disparity d, but it never exists as a whole.
One row at a time is computed, aggregated and reduced to its winners, so it stays in the cache. A
row is laid out (width, disparities), with the disparities in the lanes of a vector.
"""

from typing import Any

import numpy as np

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.aggregation import INFINITE, find_edges, sweep_left, sweep_right
from playdepth.stereo.matching.costs import CENSUS, Cost, describe_row
from playdepth.stereo.matching.costs.descriptors import PLANES
from playdepth.stereo.matching.lanes import LANES, load, mirrored, store
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, Words, unpadded_width
from playdepth.stereo.matching.winners import AROUND_ROWS, Winners, refine_and_check, take_winners

_BAND_ROWS = 144
"""Bands are matched independently, which is what lets threads share the work."""
_WARM_UP_ROWS = 8
"""A band's path from above starts this far over it."""
_COMMONEST_COUNT = np.int64(2 * LANES)
_WAKING_COSTS = 250_000
"""About how many costs one thread works out while another wakes up."""


def find_winners(
    left: Grey,
    right: Grey,
    lowest: int,
    highest: int,
    threads: int | None = None,
    cost: Cost = CENSUS,
) -> Winners:
    """Match two padded images over the disparities from `lowest` to `highest`, both included."""
    shape = (left.shape[0] - 2 * RADIUS, left.shape[1])
    steps = np.empty(shape, np.uint16)
    winners = Winners(steps, np.empty(shape, np.uint8), np.empty(shape, np.uint8))
    count = highest - lowest + 1
    for_each(
        lambda band: _match_band(cost, left, right, lowest, count, *band, *winners),
        row_bands(shape[0], _BAND_ROWS, _WARM_UP_ROWS + _WAKING_COSTS // (shape[1] * count)),
        threads,
    )
    return winners


@kernel
def _match_band(
    cost: Cost,
    left: Grey,
    right: Grey,
    lowest: int,
    count: int,
    top: int,
    bottom: int,
    steps: Words,
    uniqueness: Bytes,
    contrast: Bytes,
) -> None:
    width = unpadded_width(left)
    padded_count = -(-count // LANES) * LANES
    costs = _aligned_zeros(width, padded_count)
    sums = _aligned_zeros(width, padded_count)
    above = _aligned_zeros(width, padded_count)  # the path from above, for each column
    path = _aligned_zeros(0, padded_count)[0]  # a path along the row, for one pixel
    diagonal = _aligned_zeros(0, padded_count)[0]
    above_min, least_sum = np.zeros(width, np.uint8), np.zeros(width + LANES, np.uint8)
    right_min = np.zeros(width + padded_count, np.uint8)
    around = np.zeros((AROUND_ROWS, width + LANES), np.uint8)
    along, down = np.zeros(width + LANES, np.uint8), np.zeros(width + LANES, np.uint8)
    past_range = _aligned_zeros(0, padded_count)[0]
    past_range[count:] = INFINITE  # the lanes that round the range up can never win
    # Slid along a pixel's sums, this hides the winner and its two neighbours.
    near_winner = np.zeros(2 * padded_count, np.uint8)
    near_winner[padded_count - 1 : padded_count + 2] = INFINITE

    # The right row is stored backwards, so that one pixel's candidates lie side by side:
    # left pixel x finds its first at `origin - x`.
    left_row = np.zeros((PLANES, width + LANES), np.uint8)
    right_row = np.zeros((PLANES, width + LANES), np.uint8)
    right_start = LANES + max(-lowest, 0)
    origin = right_start + width - 1 + lowest
    backwards = np.zeros((PLANES, right_start + width + max(lowest, 0) + padded_count), np.uint8)
    unseen = np.ones(backwards.shape[1], np.uint8)
    unseen[right_start : right_start + width] = 0

    for y in range(max(top - _WARM_UP_ROWS, 0), bottom):
        describe_row(cost, left, y, left_row)
        describe_row(cost, right, y, right_row)
        for plane in range(PLANES):
            for x in range(0, width, LANES):
                flipped = mirrored(load(right_row[plane], x))
                store(backwards[plane], right_start + width - LANES - x, flipped)
        find_edges(left, y, along, down)
        row = steps[y, MARGIN:], uniqueness[y, MARGIN:], contrast[y, MARGIN:]
        rightwards = left_row, backwards, unseen, origin, past_range, along, path, costs, sums
        leftwards = along, down, costs, path, above, above_min, sums, least_sum, diagonal, right_min
        choice = costs, sums, least_sum, right_min, near_winner, row[0], around
        _match_row(cost, rightwards, leftwards, choice, y >= top, padded_count)
        if y >= top:
            refine_and_check(least_sum, around, count, *row)
            uniqueness[y, :MARGIN] = uniqueness[y, MARGIN + width :] = 0


@kernel
def _match_row(
    cost: Cost, rightwards: Any, leftwards: Any, choice: Any, choose: bool, padded_count: int
) -> None:
    """Both branches do the same. Told the commonest range, the compiler unrolls a tenth away."""
    if padded_count == _COMMONEST_COUNT:
        sweep_right(cost, _COMMONEST_COUNT, *rightwards)
        sweep_left(_COMMONEST_COUNT, *leftwards)
        if choose:
            take_winners(_COMMONEST_COUNT, *choice)
    else:
        sweep_right(cost, padded_count, *rightwards)
        sweep_left(padded_count, *leftwards)
        if choose:
            take_winners(padded_count, *choice)


@kernel
def _aligned_zeros(width: int, padded_count: int) -> Bytes:
    """Zeros for each column and one spare, starting on a cache line."""
    size = (width + 1) * padded_count
    block = np.zeros(size + padded_count + 128, np.uint8)
    start = 64 + -block.ctypes.data % 64
    return block[start : start + size].reshape(width + 1, padded_count)
