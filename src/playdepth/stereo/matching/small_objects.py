"""Finding small objects that lie outside a range of disparities.

A shrunken image loses them. So a grid of full-size probes looks for texture that matches nothing
inside the range but something outside it, and the best of these are checked with a whole patch.
"""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.costs.census import (
    GRADIENT_PLANE,
    compare,
    describe_row,
)
from playdepth.stereo.matching.costs.descriptors import PLANES, broadcast, consecutive
from playdepth.stereo.matching.lanes import LANES, as_words, first_lane, load, smallest, store
from playdepth.stereo.matching.padding import RADIUS, Bytes, unpadded_width

_ARM = 3
"""A probe is a pixel and the two that lie this far to its sides."""
_GOOD_COST = 22
_LEAST_GAIN = 12
_LEAST_GRADIENT = 8
_PATCH = 4
_MOST_CHECKS = 24


def widened(
    left: Grey,
    right: Grey,
    bounds: tuple[int, int],
    reach: int,
    spacing: int,
    threads: int | None = None,
) -> tuple[int, int]:
    """The `bounds` of two padded images, widened to any objects found within `reach` of zero."""
    rows = np.arange(spacing // 2, len(left) - 2 * RADIUS, spacing)
    candidates = np.zeros((len(rows), left.shape[1] // spacing, 4), np.int64)
    for_each(
        lambda band: _find_candidates(
            left, right, *bounds, reach, spacing, rows[band], candidates[band]
        ),
        [slice(*band) for band in row_bands(len(rows), 32)],
        threads,
    )
    return _widen(left, right, candidates[candidates[..., 0] > 0], *bounds)


@kernel
def _widen(
    left: Grey, right: Grey, candidates: NDArray[np.int64], lowest: int, highest: int
) -> tuple[int, int]:
    """Check the most promising candidates, and widen the range to those that hold."""
    for _ in range(min(_MOST_CHECKS, len(candidates))):
        candidate = candidates[np.argmax(candidates[:, 0])]
        gain, y, x, disparity = candidate
        if gain == 0:
            break
        candidate[0] = 0
        if _confirmed(left, right, y, x, disparity):
            lowest, highest = min(lowest, disparity), max(highest, disparity)
            for other in candidates:
                other[0] *= not lowest <= other[3] <= highest
    return lowest, highest


@kernel
def _find_candidates(
    left: Grey,
    right: Grey,
    lowest: int,
    highest: int,
    reach: int,
    spacing: int,
    rows: NDArray[np.int64],
    candidates: NDArray[np.int64],
) -> None:
    """Write (gain, y, x, disparity) for each probe that matches well only outside the range."""
    width = unpadded_width(left)
    left_row = np.zeros((PLANES, width + 2 * LANES), np.uint8)
    right_row = np.zeros_like(left_row)
    for row, y in enumerate(rows):
        describe_row(left, y, left_row)
        describe_row(right, y, right_row)
        for x in range(_ARM, width - _ARM, spacing):
            gradient = 0
            for arm in (-_ARM, 0, _ARM):
                gradient += abs(left_row[GRADIENT_PLANE, x + arm] - np.int64(128))
            if gradient < _LEAST_GRADIENT:
                continue
            inside, _ = _best(left_row, right_row, x, lowest, highest)
            if inside > _GOOD_COST:
                anywhere, disparity = _best(left_row, right_row, x, -reach, reach)
                if anywhere <= min(_GOOD_COST, inside - _LEAST_GAIN):
                    # What has no candidate at all is off the frame, and proves little.
                    gain = (inside if inside < 255 else _GOOD_COST + 1) - anywhere
                    found = candidates[row, x // spacing]
                    found[0], found[1], found[2], found[3] = gain, y, x, disparity


@kernel(forceinline=True)
def _best(left_row: Bytes, right_row: Bytes, x: int, lowest: int, highest: int) -> tuple[int, int]:
    """A probe's least cost and its disparity. The search may run a vector past `lowest`."""
    width = left_row.shape[1] - 2 * LANES
    arms = broadcast(left_row, x - _ARM), broadcast(left_row, x), broadcast(left_row, x + _ARM)
    least, disparity = 255, 0
    for at in range(max(x - highest, _ARM), min(x - lowest + 1, width - _ARM), LANES):
        costs = compare(arms[0], consecutive(right_row, at - _ARM))
        costs += compare(arms[1], consecutive(right_row, at))
        costs += compare(arms[2], consecutive(right_row, at + _ARM))
        cost = smallest(costs)
        if cost < least:
            least, disparity = cost, x - at - first_lane(costs == cost)
    return least, disparity


@kernel
def _confirmed(left: Grey, right: Grey, y: int, x: int, disparity: int) -> bool:
    """Whether the patch at (y, x) matches at `disparity` far better than elsewhere in its row."""
    height, width = len(left) - 2 * RADIUS, unpadded_width(left)
    left_row = np.zeros((PLANES, width + 2 * LANES), np.uint8)
    right_row = np.zeros_like(left_row)
    costs = np.zeros(width + LANES, np.uint16)
    start = max(x - _PATCH, 0)
    span = min(2 * _PATCH + 1, width - start)
    for row in range(max(y - _PATCH, 0), min(y + _PATCH + 1, height), 2):
        describe_row(left, row, left_row)
        describe_row(right, row, right_row)
        for offset in range(span):
            pixel = broadcast(left_row, start + offset)
            for at in range(0, width, LANES):
                cost = as_words(compare(pixel, consecutive(right_row, at + offset)))
                store(costs, at, load(costs, at) + cost)
    near, elsewhere = 0xFFFF, 0xFFFF
    for at in range(width - span + 1):
        if abs(start - at - disparity) <= 3:
            near = min(near, costs[at])
        else:
            elsewhere = min(elsewhere, costs[at])
    return near < 0.55 * elsewhere
