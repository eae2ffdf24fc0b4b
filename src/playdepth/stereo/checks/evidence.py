"""Telling what both cameras saw from what a matcher found in noise.

A matcher always finds something, and in noise it finds small patches that fit a little. So each
surface takes a sign test: a pixel votes for its match if the image changes the same way there in
both views, and against it otherwise. The score is the majority, in standard deviations of a fair
coin. A small surface cannot score much, so this is the speckle filter too.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.checks.surfaces import ROW, START, STOP, SURFACE, Runs, find_surfaces

type Counts = NDArray[np.int64]

# The scores that are needed: beside a large surface, far from any, and for the frame to count as
# seen at all. The matcher chose what fits, so noise beats a coin: coarse grain reaches about 14.
_PLAUSIBLE, _CONVINCING, _CERTAIN = 4, 14, 20
_HINTED = 2
"""For surroundings, where a blank wall's faint grain must be enough."""
_LARGE_SURFACE = 3000
"""Pixels. Noise seldom gives so large a one."""
_LEAST_PARALLAX = 0.75
_REACH = 2
"""From a pixel to the corners of the square over which the image's change is taken."""
TILE = 32
_TILE_ROW_STEP = 4


class Evidence(NamedTuple):
    matched: bool
    """Whether any surface is certain."""
    parallax: bool
    """Whether one is certain away from zero disparity, where a copy of the image matches too."""
    coverage: Map
    """The share of each square of `TILE` pixels that is still measured."""


@kernel
def drop_unsupported(
    left: Image, right: Image, disparity: Map, confidence: Map, measured: Mask
) -> tuple[bool, bool, Map]:
    """Unmark the surfaces that chance could explain, and return the fields of an `Evidence`."""
    height, width = disparity.shape
    runs = find_surfaces(disparity, measured)
    areas = np.zeros(len(runs), np.int64)
    for run in range(len(runs)):
        areas[runs[run, SURFACE]] += runs[run, STOP] - runs[run, START]

    needed = np.full(len(runs), _CERTAIN, np.int64)
    parallax = _passing(
        left, right, disparity, runs, areas, needed, _LEAST_PARALLAX, np.int64(1)
    ).any()
    matched = (
        parallax or _passing(left, right, disparity, runs, areas, needed, 0.0, np.int64(1)).any()
    )

    large = _coverage(runs, areas >= min(_LARGE_SURFACE, disparity.size // 8), height, width)
    needed[:] = _CONVINCING
    for run in range(len(runs)):
        if large[runs[run, ROW] // TILE, runs[run, START] // TILE] > 1 / 8:
            needed[runs[run, SURFACE]] = _PLAUSIBLE
    kept = _passing(left, right, disparity, runs, areas, needed, 0.0, len(runs))
    for run in range(len(runs)):
        if not kept[runs[run, SURFACE]]:
            y = runs[run, ROW]
            for x in range(runs[run, START], runs[run, STOP]):
                confidence[y, x], measured[y, x] = 0, False
    return matched, parallax, _coverage(runs, kept, height, width)


def near_evidence(left: Image, right: Image, disparity: Map, measured: Mask) -> Mask:
    """The pixels whose wide surroundings pass the test.

    A network carries a well-matched surface on across noise, and the surface passes as a whole.
    """
    height, width = disparity.shape
    side = max(TILE, round(disparity.size**0.5 / 20))
    votes = _votes_by_tile(left, right, disparity, measured, side)
    majority, voters = (
        cv2.boxFilter(each, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        for each in votes
    )
    passed = majority > _HINTED * np.sqrt(voters)
    return passed.repeat(side, axis=1)[:, :width].repeat(side, axis=0)[:height]


@kernel
def _passing(
    left: Image,
    right: Image,
    disparity: Map,
    runs: Runs,
    areas: Counts,
    needed: Counts,
    least: float,
    enough: int,
) -> Mask:
    """Up to `enough` surfaces that reach the score they need, on disparities of `least` or more.

    A surface's votes are counted only until it has passed.
    """
    passed = np.zeros(len(runs), np.bool_)
    majority, voters = np.zeros(len(runs), np.int64), np.zeros(len(runs), np.int64)
    for run in range(len(runs)):
        y, surface = runs[run, ROW], runs[run, SURFACE]
        if passed[surface] or areas[surface] <= needed[surface] ** 2:
            continue
        for x in range(runs[run, START], runs[run, STOP]):
            if abs(disparity[y, x]) >= least:
                majority[surface] += _vote(left, right, y, x, disparity[y, x])
                voters[surface] += 1
        if majority[surface] > needed[surface] * np.sqrt(voters[surface]):
            passed[surface] = True
            enough -= 1
            if not enough:
                break
    return passed


@kernel
def _votes_by_tile(left: Image, right: Image, disparity: Map, measured: Mask, side: int) -> Map:
    """Each tile's majority and number of voters, from every second row."""
    height, width = disparity.shape
    votes = np.zeros((2, -(-height // side), -(-width // side)), np.float32)
    for y in range(0, height, 2):
        for tile in range(votes.shape[2]):
            majority = voters = 0
            for x in range(tile * side, min((tile + 1) * side, width)):
                if measured[y, x]:
                    majority += _vote(left, right, y, x, disparity[y, x])
                    voters += 1
            votes[0, y // side, tile] += majority
            votes[1, y // side, tile] += voters
    return votes


@kernel(forceinline=True)
def _vote(left: Image, right: Image, y: int, x: int, disparity: float) -> int:
    """1 for the match, -1 against it, and 0 where either view is flat."""
    partner = int(x - disparity + 0.5)
    return np.sign(_change(left, y, x) * _change(right, y, partner))


@kernel(forceinline=True)
def _change(image: Image, y: int, x: int) -> int:
    """The mixed second difference, which is blind to a sensor's row and column patterns."""
    height, width = image.shape[:2]
    top, bottom = np.uintp(max(y - _REACH, 0)), np.uintp(min(y + _REACH, height - 1))
    x = min(max(x, 0), width - 1)
    before, after = np.uintp(max(x - _REACH, 0)), np.uintp(min(x + _REACH, width - 1))
    total = 0
    for channel in range(3):
        total += np.int64(image[top, before, channel]) - image[top, after, channel]
        total -= np.int64(image[bottom, before, channel]) - image[bottom, after, channel]
    return total


@kernel
def _coverage(runs: Runs, chosen: Mask, height: int, width: int) -> Map:
    """About how much of each tile the chosen surfaces cover."""
    shares = np.zeros((-(-height // TILE), -(-width // TILE)), np.float32)
    for run in range(len(runs)):
        y, start, stop = runs[run, ROW], runs[run, START], runs[run, STOP]
        if y % _TILE_ROW_STEP == 0 and chosen[runs[run, SURFACE]]:
            for tile in range(start // TILE, (stop - 1) // TILE + 1):
                pixels = min(stop, (tile + 1) * TILE) - max(start, tile * TILE)
                shares[y // TILE, tile] += pixels * _TILE_ROW_STEP / TILE**2
    return shares
