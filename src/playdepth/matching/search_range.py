"""The disparities to search: the user's, or the pair's own.

A pair's range comes from matching it at a quarter of its size: first over the half of its width
where disparities usually lie, and much further both ways if that leaves doubt. Large surfaces count as they are. A small patch far from the rest is either a near
object or a mismatch, so it is matched again at full size before it may widen the range.
"""

import math
from dataclasses import dataclass
from numbers import Integral

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.arrays import Grey
from playdepth.errors import InputError
from playdepth.kernels import kernel
from playdepth.matching.cost import (
    MARGIN,
    PLANES,
    RADIUS,
    Bytes,
    compare,
    describe_row,
    framed,
    gather,
    repeat,
    unframed_width,
)
from playdepth.matching.lanes import LANES, as_words, load, store
from playdepth.matching.semiglobal import STEPS, find_winners

MAX_DISPARITIES = 4064
"""The widest search: sub-pixel steps are counted in 16 bits."""
_COARSE_WIDTH = 400
# Shares of the image that match firmly: at one disparity, for a surface and for its tail end;
# and over the whole range found, to be sure that the search looked in the right place.
_SURFACE_SHARE, _TRACE_SHARE, _ENOUGH_SHARE = 0.01, 0.0001, 0.25
_PATCH = 4


@dataclass(frozen=True)
class SearchRange:
    """Bounds on disparity in pixels, both included. A bound left out is found from each pair,
    except that a positive `highest` alone means a search from zero."""

    lowest: int | None = None
    highest: int | None = None

    def __post_init__(self) -> None:
        for bound in (self.lowest, self.highest):
            if not isinstance(bound, Integral | None):
                raise InputError(f"A disparity bound is a whole number of pixels, not {bound!r}.")
        if self.lowest is None and self.highest is not None and self.highest > 0:
            object.__setattr__(self, "lowest", 0)
        if self.lowest is not None and self.highest is not None:
            if self.lowest > self.highest:
                raise InputError(
                    f"The minimum disparity ({self.lowest}) is above the maximum ({self.highest})."
                )
            if self.highest - self.lowest >= MAX_DISPARITIES:
                raise InputError(
                    f"Disparities {self.lowest} to {self.highest} are more than the "
                    f"{MAX_DISPARITIES} that can be searched. Narrow the range, or leave it out."
                )

    def of(self, left: Grey, right: Grey, threads: int | None = None) -> tuple[int, int]:
        """Both bounds for a pair of framed images."""
        lowest, highest = self.lowest, self.highest
        if lowest is None or highest is None:
            found = find_range(left, right, threads)
            if highest is not None:
                lowest = max(min(found[0], highest), highest - MAX_DISPARITIES + 1)
            else:
                lowest = found[0] if lowest is None else lowest
                highest = min(max(found[1], lowest), lowest + MAX_DISPARITIES - 1)
        reach = unframed_width(left) - 1
        if lowest > reach or highest < -reach:
            raise InputError(
                f"Disparities {lowest} to {highest} lie outside images {reach + 1} pixels wide."
            )
        return int(max(lowest, -reach)), int(min(highest, reach))


def find_range(left: Grey, right: Grey, threads: int | None = None) -> tuple[int, int]:
    """The lowest and highest disparity of a pair of framed images, with some room to spare."""
    height, width = left.shape[0] - 2 * RADIUS, left.shape[1] - 3 * MARGIN
    factor = min(max(4, math.ceil(width / _COARSE_WIDTH)), max(min(height, width) // 24, 1))
    rows, columns = height // factor, width // factor
    window = np.s_[RADIUS : RADIUS + rows * factor, MARGIN : MARGIN + columns * factor]
    small = [
        framed(np.asarray(cv2.resize(view[window], (columns, rows), interpolation=cv2.INTER_AREA)))
        for view in (left, right)
    ]
    reach = min(2 * columns // 3, MAX_DISPARITIES // 2 // factor)
    usual = min(-(-columns // (2 * LANES)) * LANES, reach)
    for first, last in ((-usual // 5, usual - 1 + -usual // 5), (-reach, reach)):
        winners = find_winners(small[0], small[1], first, last, threads)
        counts, witnesses = _census_of_disparities(winners.steps, winners.margin, last - first + 1)
        shares = counts / (rows * columns)
        low, high = _extent(left, right, shares, witnesses, factor, first)
        if (
            first < low - 1
            and high + 1 < last
            and shares[low - first : high - first + 1].sum() > _ENOUGH_SHARE
        ):
            break

    room = factor * 3 // 4 + 1 + (high - low) * factor // 32
    lowest, highest = low * factor - room, high * factor + room
    # Disparities are searched a vector at a time, so the rest of the last one is free.
    return lowest, highest + -(highest - lowest + 1) % LANES


@kernel
def _census_of_disparities(
    steps: NDArray[np.uint16], margin: Bytes, count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many pixels at each disparity agree with their neighbours, and (strength, y, x) of the
    strongest of them in each quarter of the rows."""
    counts, witnesses = np.zeros(count, np.int64), np.zeros((count, 4, 3), np.int64)
    for y in range(1, len(steps) - 1):
        quarter = 4 * y // len(steps)
        for x in range(MARGIN + 1, MARGIN + unframed_width(steps) - 1):
            own, strength = np.int64(steps[y, x]), np.int64(margin[y, x])
            for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                at = np.uintp(row), np.uintp(column)
                agrees = (abs(steps[at] - own) <= STEPS) & (margin[at] > 0)
                strength = (strength + margin[at]) if agrees else -1000
            if strength > 0:
                level = (own + STEPS // 2) // STEPS
                counts[level] += strength >= 5 * 20
                if strength > witnesses[level, quarter, 0]:
                    witness = witnesses[level, quarter]
                    witness[0], witness[1], witness[2] = strength, y, x - MARGIN
    return counts, witnesses


@kernel
def _extent(
    left: Grey,
    right: Grey,
    shares: NDArray[np.float64],
    witnesses: NDArray[np.int64],
    factor: int,
    first: int,
) -> tuple[int, int]:
    """The outermost coarse disparities that hold a surface or a confirmed patch."""
    commonest = np.argmax(shares) if shares.any() else -first
    ends = [commonest, commonest]
    for end, (outermost, inward) in enumerate(((0, 1), (len(shares) - 1, -1))):
        level = outermost
        while level != commonest and shares[level] < _SURFACE_SHARE:
            if _any_confirmed(left, right, witnesses[level], factor, (first + level) * factor):
                break
            level += inward
        # A slanted surface runs on past the last part of it that could be confirmed.
        while level != outermost and shares[level - inward] >= _TRACE_SHARE:
            level -= inward
        ends[end] = first + level
    return ends[0], ends[1]


@kernel
def _any_confirmed(
    left: Grey, right: Grey, witnesses: NDArray[np.int64], factor: int, disparity: int
) -> bool:
    for strength, y, x in witnesses:
        centre_y, centre_x = y * factor + factor // 2, x * factor + factor // 2
        if strength >= 5 * 8 and _confirmed(left, right, centre_y, centre_x, disparity, factor):
            return True
    return False


@kernel
def _confirmed(left: Grey, right: Grey, y: int, x: int, disparity: int, slack: int) -> bool:
    """Whether the patch at (y, x) matches near `disparity` far better than elsewhere in its row."""
    height, width = len(left) - 2 * RADIUS, unframed_width(left)
    left_row = np.zeros((PLANES, width + 2 * LANES), np.uint8)
    right_row = np.zeros_like(left_row)
    costs = np.zeros(width + LANES, np.uint16)
    start = max(x - _PATCH, 0)
    span = min(2 * _PATCH + 1, width - start)
    for row in range(max(y - _PATCH, 0), min(y + _PATCH + 1, height), 2):
        describe_row(left, row, left_row)
        describe_row(right, row, right_row)
        for offset in range(span):
            pixel = repeat(left_row, start + offset)
            for at in range(0, width, LANES):
                cost = as_words(compare(pixel, gather(right_row, at + offset)))
                store(costs, at, load(costs, at) + cost)
    near, elsewhere = 0xFFFF, 0xFFFF
    for at in range(width - span + 1):
        if abs(start - at - disparity) <= slack:
            near = min(near, costs[at])
        else:
            elsewhere = min(elsewhere, costs[at])
    return near < 0.6 * elsewhere
