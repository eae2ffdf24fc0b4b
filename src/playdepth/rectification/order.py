"""Which view is the left one?

Negative disparities alone do not say: toed-in cameras give them too. Occlusions do. The strip
beside an object that one camera cannot see belongs to the background, so it looks like the
farther of its two neighbours; with the views swapped, it looks like the nearer.
"""

from typing import NamedTuple

import cv2
import numpy as np

from playdepth.arrays import Image, Map, Mask
from playdepth.kernels import kernel
from playdepth.matching.sgm import match_semiglobal
from playdepth.rectification.reduced import shrunk

_SIDE = 960
_FLANK = 4  # pixels from a strip to where its neighbours' colours are read
_LEAST_JUMP = 2
_LEAST_CONTRAST = 30  # summed over the three channels


class Order(NamedTuple):
    evidence: float
    """Above zero for swapped views: up to 4 from occlusions, and 1 from the ground."""
    votes: int
    """How many rows of occlusions had a say."""


def weigh_order(left: Image, right: Image) -> Order:
    """The evidence in a rectified pair, whatever the sign of its disparities."""
    left, right = shrunk(left, _SIDE), shrunk(right, _SIDE)
    # In a mirror the right view is a left one, with occlusions of its own.
    mirrored = np.ascontiguousarray(right[:, ::-1]), np.ascontiguousarray(left[:, ::-1])
    nearer = farther = 0
    for view, other in (left, right), mirrored:
        match = match_semiglobal(view, other)
        colours = cv2.blur(view, (2, 3)).astype(np.float32)
        grain = cv2.blur(np.abs(view - colours).sum(axis=2), (3, 5))
        like_nearer, like_farther = _vote(colours, grain, match.disparity, match.measured)
        nearer, farther = nearer + like_nearer, farther + like_farther
    votes = nearer + farther
    # Neighbouring rows repeat each other, so only a share of the votes counts as independent.
    occlusions = (nearer - farther) / np.sqrt(4 * (votes + 10) + (votes / 16) ** 2)
    ground = -_nearer_below(match.disparity, match.measured) / 0.2
    return Order(float(np.clip(occlusions, -4, 4) + np.clip(ground, -1, 1)), votes)


def _nearer_below(disparity: Map, measured: Mask) -> float:
    """From -1 to 1. Most scenes stand on a ground that comes nearer towards the bottom."""
    rows = max(1, len(disparity) // 6)
    change = (disparity[rows:] - disparity[:-rows])[measured[rows:] & measured[:-rows]]
    return float(np.sign(change)[np.abs(change) > 0.5].sum()) / max(change.size, 1)


@kernel
def _vote(colours: Map, grain: Map, disparity: Map, measured: Mask) -> tuple[int, int]:
    """How many rows of hidden strips look like their nearer neighbour, and like their farther."""
    nearer = farther = 0
    for y in range(len(disparity)):
        row, known = disparity[y], measured[y]
        start = -1
        for stop in range(_FLANK, len(row) - _FLANK):
            if not known[stop]:
                continue
            jump, before, after = row[stop] - row[start], start - _FLANK, stop + _FLANK
            if (
                start >= 0
                and jump >= _LEAST_JUMP
                and jump / 2 <= stop - start - 1 <= jump + 6
                and (known[before] and abs(row[before] - row[start]) < 1)
                and (known[after] and abs(row[after] - row[stop]) < 1)
            ):
                to_farther = _difference(colours[y], (start + stop) // 2, before)
                to_nearer = _difference(colours[y], (start + stop) // 2, after)
                least = _LEAST_CONTRAST + min(grain[y, before], grain[y, after])
                nearer += to_farther > 2 * to_nearer + least
                farther += to_nearer > 2 * to_farther + least
            start = stop
    return nearer, farther


@kernel(inline="always")
def _difference(row: Map, x: int, other: int) -> float:
    total = 0.0
    for channel in range(3):
        total += abs(row[x, channel] - row[other, channel])
    return total
