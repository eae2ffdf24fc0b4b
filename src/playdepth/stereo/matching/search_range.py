"""The disparities to search: the user's, or the pair's own.

A pair's range comes from matching it at a quarter size or less: first over the half of its width
where disparities usually lie, and much further both ways if that leaves doubt. That finds its
surfaces, and probes at full size then add the small objects.
"""

import math
from dataclasses import dataclass
from numbers import Integral

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Matrix
from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.cost_volume import find_winners
from playdepth.stereo.matching.lanes import LANES
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, padded, unpadded_width
from playdepth.stereo.matching.small_objects import widened
from playdepth.stereo.matching.winners import STEPS

MAX_DISPARITIES = 4064
"""The widest search: sub-pixel steps are counted in 16 bits."""
_COARSE_WIDTH = 256
# Shares of the image that match firmly: at one disparity, for a surface and for its tail end;
# and over the whole range found, to be sure that the search looked in the right place.
_SURFACE_SHARE, _TRACE_SHARE, _ENOUGH_SHARE = 0.001, 0.0001, 0.25
_FIRM_UNIQUENESS = 20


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
        """Both bounds for a pair of padded images."""
        lowest, highest = self.lowest, self.highest
        if lowest is None or highest is None:
            found = find_range(left, right, threads)
            if highest is not None:
                lowest = max(min(found[0], highest), highest - MAX_DISPARITIES + 1)
            else:
                lowest = found[0] if lowest is None else lowest
                highest = min(max(found[1], lowest), lowest + MAX_DISPARITIES - 1)
        reach = unpadded_width(left) - 1
        if lowest > reach or highest < -reach:
            raise InputError(
                f"Disparities {lowest} to {highest} lie outside images {reach + 1} pixels wide."
            )
        return int(max(lowest, -reach)), int(min(highest, reach))


def find_range(left: Grey, right: Grey, threads: int | None = None) -> tuple[int, int]:
    """The lowest and highest disparity of a pair of padded images, with some room to spare."""
    height, width = left.shape[0] - 2 * RADIUS, left.shape[1] - 3 * MARGIN
    factor = min(max(4, math.ceil(width / _COARSE_WIDTH)), max(min(height, width) // 24, 1))
    rows, columns = height // factor, width // factor
    window = np.s_[RADIUS : RADIUS + rows * factor, MARGIN : MARGIN + columns * factor]
    small = [
        padded(cv2.resize(view[window], (columns, rows), interpolation=cv2.INTER_AREA))
        for view in (left, right)
    ]
    reach = min(2 * columns // 3 + 1, MAX_DISPARITIES // 3 // factor)
    usual = min(-(-columns // (2 * LANES)) * LANES, reach)
    for first, last in ((-(usual // 5), usual - 1 - usual // 5), (-reach, reach)):
        winners = find_winners(small[0], small[1], first, last, threads)
        shares = np.zeros(last - first + 1)
        _count_firm(winners.steps, winners.uniqueness, shares)
        low, high, share = _surfaces(shares, first)
        if first < low - 1 and high + 1 < last and share > _ENOUGH_SHARE:
            break

    bounds, spacing = (low * factor - 2, high * factor + 2), min(2 * factor, max(factor, 8))
    lowest, highest = widened(left, right, bounds, reach * factor, spacing, threads)
    room = factor // 2 + (highest - lowest) // 32
    lowest, highest = lowest - room, highest + room
    # Disparities are searched a vector at a time, so the rest of the last one is free.
    return lowest, highest + -(highest - lowest + 1) % LANES


@kernel
def _count_firm(steps: NDArray[np.uint16], uniqueness: Bytes, shares: Matrix) -> None:
    """Add up the share of the image that matches firmly at each disparity."""
    height, width = len(steps), unpadded_width(steps)
    for y in range(1, height - 1):
        for x in range(MARGIN + 1, MARGIN + width - 1):
            own, strength = np.int64(steps[y, x]), np.int64(uniqueness[y, x])
            for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                at = np.uintp(row), np.uintp(column)
                agrees = (abs(steps[at] - own) <= STEPS) & (uniqueness[at] > 0)
                strength = (strength + uniqueness[at]) if agrees else np.int64(-1000)
            if strength >= 5 * _FIRM_UNIQUENESS:
                shares[(own + STEPS // 2) // STEPS] += 1 / (height * width)


def _surfaces(shares: Matrix, first: int) -> tuple[int, int, float]:
    """The outermost disparities that hold a surface, and the share of firm pixels between them."""
    if not shares.any():
        return 0, 0, 0.0
    surfaces = np.flatnonzero(shares >= min(_SURFACE_SHARE, shares.max()))
    low, high = int(surfaces[0]), int(surfaces[-1])
    # A slanted surface thins out toward its ends.
    while low > 0 and shares[low - 1] >= _TRACE_SHARE:
        low -= 1
    while high + 1 < len(shares) and shares[high + 1] >= _TRACE_SHARE:
        high += 1
    return first + low, first + high, shares[low : high + 1].sum()
