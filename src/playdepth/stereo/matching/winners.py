"""From a row of aggregated costs to disparities: winner takes all, sub-pixel fit, and checks."""

from typing import NamedTuple

import numpy as np

from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.aggregation import INFINITE, UNSEEN_COST
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    first_lane,
    load,
    minimum,
    smallest,
    store,
    where,
)
from playdepth.stereo.matching.padding import Bytes, Words

STEPS = 16
"""Sub-pixel steps in a pixel of disparity."""
NO_CONTRAST = 4
AROUND_ROWS = 6
# What is noted around each winner: the sums of its best rival, of the disparities below and over
# it and of its right pixel's winner; then its matching cost, and the cost three pixels away.
_RIVAL, _BELOW, _OVER, _RIGHT, _OWN, _AWAY = range(AROUND_ROWS)
# On a slanted surface, two left pixels fairly share one right pixel, at nearly the same cost.
_LEFT_RIGHT_SLACK = 3


class Winners(NamedTuple):
    """Each pixel's best match, in arrays that have the columns of a padded image."""

    steps: Words
    """Disparity above the lowest one searched, in 1 / STEPS pixels."""
    uniqueness: Bytes
    """How much better than the best distinct rival; 0 where the left-right check fails."""
    contrast: Bytes
    """From 0 to 10: NO_CONTRAST plus half the rise of the pixel's own cost three pixels away."""


@kernel(forceinline=True)
def take_winners(
    padded_count: int,
    costs: Bytes,
    sums: Bytes,
    least_sum: Bytes,
    right_min: Bytes,
    near_winner: Bytes,
    winners: Words,
    around: Bytes,
) -> None:
    """Find each pixel's lowest sum, and note the values around it."""
    width = len(costs) - 1
    flat_sums, flat_costs = sums.reshape(-1), costs.reshape(-1)
    for x in range(width):
        column, start = np.uintp(x), x * padded_count
        winner, lane = 0, LANES
        while lane == LANES:
            lane = first_lane(load(flat_sums, start + winner) == least_sum[column])
            winner += lane
        rivals, d = as_bytes(INFINITE), 0
        while d < padded_count:
            rivals = minimum(
                rivals, load(flat_sums, start + d) | load(near_winner, padded_count - winner + d)
            )
            d += LANES
        at = start + winner
        winners[column] = winner
        around[_RIVAL, column] = smallest(rivals)
        around[_BELOW, column] = flat_sums[np.uintp(max(at - 1, 0))]
        around[_OVER, column] = flat_sums[np.uintp(at + 1)]
        around[_RIGHT, column] = right_min[np.uintp(padded_count + x - winner)]
        around[_OWN, column] = flat_costs[np.uintp(at)]
        around[_AWAY, column] = flat_costs[np.uintp(at - 3 if winner >= 3 else at + 3)]


@kernel
def refine_and_check(
    least_sum: Bytes,
    around: Bytes,
    count: int,
    steps: Words,
    uniqueness: Bytes,
    contrast: Bytes,
) -> None:
    """Turn whole-pixel winners into sub-pixel steps, and give them the left-right check."""
    width = len(least_sum) - LANES
    for x in range(width):
        rise_below = np.float32(around[_BELOW, x]) - np.float32(least_sum[x])
        rise_over = np.float32(around[_OVER, x]) - np.float32(least_sum[x])
        # Two lines of equal slope fit census costs better than a parabola does.
        offset = (rise_below - rise_over) / max(rise_below, rise_over, np.float32(1))
        inside = (steps[x] > 0) & (steps[x] < np.uint16(count - 1))
        exact = np.float32(steps[x]) + (offset * np.float32(0.5) if inside else np.float32(0))
        steps[x] = np.int32(exact * np.float32(STEPS) + np.float32(0.5))
    for x in range(0, width, LANES):
        best = load(least_sum, x)
        agreed = best <= load(around[_RIGHT], x) + _LEFT_RIGHT_SLACK
        store(uniqueness, x, where(agreed, load(around[_RIVAL], x) - best, 0))
        away = load(around[_AWAY], x)
        rise = minimum((away + 2 * NO_CONTRAST - load(around[_OWN], x)) >> 1, 10)
        store(contrast, x, where(away == UNSEEN_COST, as_bytes(NO_CONTRAST), rise))
