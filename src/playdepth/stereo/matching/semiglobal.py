"""Semi-global aggregation and the choice of each pixel's disparity, one row at a time.

Three paths meet at each pixel: from the left, from the right, and from above. The one from above
also carries on part of the other two, so a pixel hears from the whole half plane over it. Only
one row of costs exists at a time, laid out (width, disparities) with disparities in the lanes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.cost import (
    MARGIN,
    PLANES,
    RADIUS,
    UNSEEN_COST,
    Bytes,
    compare,
    describe_row,
    gather,
    repeat,
    unframed_width,
)
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    first_lane,
    load,
    mean,
    minimum,
    mirrored,
    shifted_down,
    shifted_up,
    smallest,
    store,
    where,
)

STEPS = 16
"""Sub-pixel steps in a pixel of disparity."""
NO_CONTRAST = 4
BAND_ROWS = 144
"""Bands are matched independently, which is what lets threads share the work."""
_RUN_UP_ROWS = 8
_WAKING_COSTS = 250_000
"""About how many costs one thread works out while another wakes up."""
_NEVER = 255
_RIVAL, _BELOW, _OVER, _RIGHT, _OWN, _AWAY = range(6)
# On a slant, two left pixels fairly share one right pixel, at nearly the same cost.
_RIGHT_VIEW_SLACK = 3
# The penalties for a change of one pixel. Floors and roads change quickly down the image.
_SLANT_ALONG_ROW, _SLANT_DOWN = 9, 5
# The penalty for a larger change, by the step in brightness: depth edges are mostly image edges.
_JUMP = (10 + 50 * np.exp(-np.arange(256) / 12)).astype(np.uint8)


class Winners(NamedTuple):
    """Each pixel's best match, in arrays that have the columns of a framed image."""

    steps: NDArray[np.uint16]
    """Disparity above the lowest one searched, in 1 / STEPS pixels."""
    margin: Bytes
    """How much better than the best distinct rival; 0 where the right view prefers another."""
    contrast: Bytes
    """From 0 to 10: NO_CONTRAST plus half the rise of the pixel's own cost three pixels away."""


def find_winners(
    left: Grey, right: Grey, lowest: int, highest: int, threads: int | None = None
) -> Winners:
    """Match two framed images over the disparities from `lowest` to `highest`, both included."""
    shape = (left.shape[0] - 2 * RADIUS, left.shape[1])
    steps = np.empty(shape, np.uint16)
    winners = Winners(steps, np.empty(shape, np.uint8), np.empty(shape, np.uint8))
    count = highest - lowest + 1
    for_each(
        lambda band: _match_band(left, right, lowest, count, *band, *winners),
        row_bands(shape[0], BAND_ROWS, _RUN_UP_ROWS + _WAKING_COSTS // (shape[1] * count)),
        threads,
    )
    return winners


@kernel
def _match_band(
    left: Grey,
    right: Grey,
    lowest: int,
    count: int,
    top: int,
    bottom: int,
    steps: NDArray[np.uint16],
    margin: Bytes,
    contrast: Bytes,
) -> None:
    width = unframed_width(left)
    depth = -(-count // LANES) * LANES
    cost, total, above = _rows(width, depth), _rows(width, depth), _rows(width, depth)
    above_min, total_min = np.zeros(width, np.uint8), np.zeros(width + LANES, np.uint8)
    facts = np.zeros((6, width + LANES), np.uint8)
    right_min = np.zeros(width + depth, np.uint8)
    path, diagonal, beyond = _rows(0, depth)[0], _rows(0, depth)[0], _rows(0, depth)[0]
    beyond[count:] = _NEVER
    notch = np.zeros(2 * depth, np.uint8)
    notch[depth - 1 : depth + 2] = _NEVER

    # The right row is stored backwards, so that one pixel's candidates lie side by side:
    # left pixel x finds its first at `origin - x`.
    left_row = np.zeros((PLANES, width + LANES), np.uint8)
    right_row = np.zeros((PLANES, width + LANES), np.uint8)
    right_start = LANES + max(-lowest, 0)
    origin = right_start + width - 1 + lowest
    backwards = np.zeros((PLANES, right_start + width + max(lowest, 0) + depth), np.uint8)
    unseen = np.ones(backwards.shape[1], np.uint8)
    unseen[right_start : right_start + width] = 0

    for y in range(max(top - _RUN_UP_ROWS, 0), bottom):
        describe_row(left, y, left_row)
        describe_row(right, y, right_row)
        for plane in range(PLANES):
            for x in range(0, width, LANES):
                flipped = mirrored(load(right_row[plane], x))
                store(backwards[plane], right_start + width - LANES - x, flipped)
        grey, grey_above = left[y + RADIUS, MARGIN - 1 :], left[y + RADIUS - 1, MARGIN - 1 :]
        _sweep_right(left_row, backwards, unseen, origin, beyond, grey, path, cost, total)
        _sweep_left(
            grey, grey_above, cost, path, above, above_min, total, total_min, diagonal, right_min
        )
        if y >= top:
            _locate(cost, total, total_min, right_min, notch, steps[y, MARGIN:], facts)
            _grade(
                total_min, facts, count, steps[y, MARGIN:], margin[y, MARGIN:], contrast[y, MARGIN:]
            )
            margin[y, :MARGIN] = margin[y, MARGIN + width :] = 0


@kernel
def _rows(width: int, depth: int) -> Bytes:
    """Zeros for each column and one spare, starting on a cache line."""
    size = (width + 1) * depth
    block = np.zeros(size + depth + 128, np.uint8)
    start = 64 + -block.ctypes.data % 64
    return block[start : start + size].reshape(width + 1, depth)


@kernel(inline="always")
def _jump(a: int, b: int) -> Any:
    return as_bytes(_JUMP[np.uintp(max(a, b) - min(a, b))])


@kernel
def _arrive(lower: Any, here: Any, higher: Any, least: Any, slant: int, jump: Any) -> Any:
    """The cheapest way to each disparity from a path's last pixel, given three of its vectors."""
    beside = minimum(shifted_up(lower, here), shifted_down(here, higher)) + slant
    return minimum(minimum(here, beside) - least, jump)


@kernel
def _sweep_right(
    left_row: Bytes,
    backwards: Bytes,
    unseen: Bytes,
    origin: int,
    beyond: Bytes,
    grey: Bytes,
    path: Bytes,
    cost: Bytes,
    from_left: Bytes,
) -> None:
    """Compute a row's costs, and what the path from the left adds to them."""
    width, depth = cost.shape[0] - 1, cost.shape[1]
    path[:] = 0
    least = as_bytes(0)
    for x in range(width):
        pixel = repeat(left_row, x)
        jump = _jump(grey[np.uintp(x)], grey[np.uintp(x + 1)])
        lower, here, running = as_bytes(_NEVER), load(path, 0), as_bytes(_NEVER)
        for d in range(0, depth, LANES):
            own = compare(pixel, gather(backwards, origin - x + d))
            own = where(load(unseen, origin - x + d) == 0, own, UNSEEN_COST) | load(beyond, d)
            higher = load(path, d + LANES) if d + LANES < depth else as_bytes(_NEVER)
            arrival = _arrive(lower, here, higher, least, _SLANT_ALONG_ROW, jump)
            store(cost, x * depth + d, own)
            store(from_left, x * depth + d, arrival)
            store(path, d, own + arrival)
            lower, here, running = here, higher, minimum(running, own + arrival)
        least = as_bytes(smallest(running))


@kernel
def _sweep_left(
    grey: Bytes,
    grey_above: Bytes,
    cost: Bytes,
    path: Bytes,
    above: Bytes,
    above_min: Bytes,
    total: Bytes,
    total_min: Bytes,
    diagonal: Bytes,
    right_min: Bytes,
) -> None:
    """Add the paths from the right and from above to `total`, which holds the one from the left.

    The same totals, read along diagonals, give each right pixel's best cost in `right_min`.
    """
    width, depth = cost.shape[0] - 1, cost.shape[1]
    never = as_bytes(_NEVER)
    path[:] = 0
    diagonal[:] = _NEVER
    least = as_bytes(0)
    for x in range(width - 1, -1, -1):
        column = np.uintp(x)
        brightness = grey[np.uintp(x + 1)]
        jump = _jump(brightness, grey[np.uintp(x + 2)])
        jump_down = _jump(brightness, grey_above[np.uintp(x + 1)])
        least_above = as_bytes(above_min[column])
        lower, here, lower_above, here_above = never, load(path, 0), never, load(above, x * depth)
        running, running_above, running_total = never, never, never
        for d in range(0, depth, LANES):
            at = x * depth + d
            if d + LANES < depth:
                higher, higher_above = load(path, d + LANES), load(above, at + LANES)
                higher_diagonal = load(diagonal, d + LANES)
            else:
                higher = higher_above = higher_diagonal = never
            own, from_left = load(cost, at), load(total, at)
            from_right = _arrive(lower, here, higher, least, _SLANT_ALONG_ROW, jump)
            down = own + _arrive(
                lower_above, here_above, higher_above, least_above, _SLANT_DOWN, jump_down
            )
            summed = down + from_left + from_right + own
            down += mean(mean(from_left, from_right), 0)
            store(path, d, own + from_right)
            store(above, at, down)
            store(total, at, summed)
            store(diagonal, d, minimum(summed, shifted_down(load(diagonal, d), higher_diagonal)))
            lower, here, lower_above, here_above = here, higher, here_above, higher_above
            running = minimum(running, own + from_right)
            running_above = minimum(running_above, down)
            running_total = minimum(running_total, summed)
        least = as_bytes(smallest(running))
        above_min[column], total_min[column] = smallest(running_above), smallest(running_total)
        right_min[np.uintp(depth + x)] = diagonal[0]
    for d in range(depth):
        right_min[np.uintp(depth - d)] = diagonal[d]


@kernel
def _locate(
    cost: Bytes,
    total: Bytes,
    total_min: Bytes,
    right_min: Bytes,
    notch: Bytes,
    winners: NDArray[np.uint16],
    facts: Bytes,
) -> None:
    """Find each pixel's lowest total, and copy out the costs around it that `_grade` needs."""
    width, depth = cost.shape[0] - 1, cost.shape[1]
    totals, costs = total.reshape(-1), cost.reshape(-1)
    for x in range(width):
        column, start = np.uintp(x), x * depth
        winner, d = 0, 0
        while d < depth:
            lane = first_lane(load(totals, start + d) == total_min[column])
            # It stops moving on at the first vector that holds the minimum, with no branch.
            winner += lane if winner == d else 0
            d += LANES
        rivals, d = as_bytes(_NEVER), 0
        while d < depth:
            rivals = minimum(rivals, load(totals, start + d) | load(notch, depth - winner + d))
            d += LANES
        at = start + winner
        winners[column] = winner
        facts[_RIVAL, column] = smallest(rivals)
        facts[_BELOW, column] = totals[np.uintp(max(at - 1, 0))]
        facts[_OVER, column] = totals[np.uintp(at + 1)]
        facts[_RIGHT, column] = right_min[np.uintp(depth + x - winner)]
        facts[_OWN, column] = costs[np.uintp(at)]
        facts[_AWAY, column] = costs[np.uintp(at - 3 if winner >= 3 else at + 3)]


@kernel
def _grade(
    total_min: Bytes,
    facts: Bytes,
    count: int,
    steps: NDArray[np.uint16],
    margin: Bytes,
    contrast: Bytes,
) -> None:
    """Turn whole-pixel winners into sub-pixel steps, and check them against the right view."""
    width = len(total_min) - LANES
    for x in range(width):
        rise_below = np.float32(facts[_BELOW, x]) - np.float32(total_min[x])
        rise_over = np.float32(facts[_OVER, x]) - np.float32(total_min[x])
        # Two lines of equal slope fit census costs better than a parabola does.
        offset = (rise_below - rise_over) / max(rise_below, rise_over, np.float32(1))
        inside = (steps[x] > 0) & (steps[x] < np.uint16(count - 1))
        exact = np.float32(steps[x]) + (offset * np.float32(0.5) if inside else np.float32(0))
        steps[x] = np.int32(exact * np.float32(STEPS) + np.float32(0.5))
    for x in range(0, width, LANES):
        best = load(total_min, x)
        agreed = best <= load(facts[_RIGHT], x) + _RIGHT_VIEW_SLACK
        store(margin, x, where(agreed, load(facts[_RIVAL], x) - best, 0))
        away = load(facts[_AWAY], x)
        rise = minimum((away + 2 * NO_CONTRAST - load(facts[_OWN], x)) >> 1, 10)
        store(contrast, x, where(away == UNSEEN_COST, as_bytes(NO_CONTRAST), rise))
