"""The epipolar check: are a few patches best matched on their own row, where the matcher says?

Each patch is correlated with the right view at its disparity, and a few rows above and below.
In a rectified pair its own row wins. After drift another row does, and in an unrelated, swapped
or badly aligned pair hardly any.
"""

import math
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.rows import row_error

_REACH = 3  # steps up and down
_LEAST_TEXTURE = 3.0  # grey levels from one row to the next, RMS
_LEAST_CORRELATION = 0.7
_CLEAR_WIN = 0.75  # the winner's 1 - correlation, as a share of the loser's
# A level patch scores 1 and an off one -1: clean benchmark pairs average 0.3 to 1. A periodic
# texture can lift a faulty pair that high, so a pair that the matcher mostly filled in needs twice
# this. The probe stops once it is safely ahead, mostly after some 20 patches.
_SOUND_SCORE = 0.2
_SAFE_LEAD = 8
_MOST_PATCHES = 400
_FEWEST_TEXTURED = 6


class Probe(NamedTuple):
    """What the patches showed."""

    sound: bool
    """Whether the pair is as well aligned and matched as its texture can tell."""
    hopeless: bool
    """Whether next to no patch matches."""
    negative: float
    """The share of well-matched patches whose disparity is below the floor."""
    textured: bool
    """Whether enough patches have texture to say anything."""
    row_error: float | None
    """Of the patches that found a row, if enough did."""


def probe(left: Image, right: Image, match: Match, in_scene: Mask, floor: float) -> Probe:
    """The patches' size, and so the cost, follows the image's."""
    scale = match.disparity.size**0.5
    side, step = min(max(10, round(scale / 36)), 64), math.ceil(scale / 800)
    measured = match.measured[side // 2 :: side, side // 2 :: side]
    needed = _SOUND_SCORE * (1 if np.count_nonzero(measured) > 0.45 * measured.size else 2)
    counts = _probe(left, right, match.disparity, in_scene, side, step, floor, needed)
    textured, level, off, negative, gaps = counts
    return Probe(
        sound=textured < _FEWEST_TEXTURED or level - off >= needed * textured,
        hopeless=level < 0.1 * textured,
        negative=negative / max(level, 1),
        textured=textured >= _FEWEST_TEXTURED,
        row_error=row_error(gaps) if level + off >= _FEWEST_TEXTURED else None,
    )


@kernel
def _probe(
    left: Image,
    right: Image,
    disparity: Map,
    in_scene: Mask,
    side: int,
    step: int,
    floor: float,
    needed: float,
) -> tuple[int, int, int, int, Matrix]:
    """Patch counts and row gaps. Level patches win on their own row, off ones on another."""
    height, width = disparity.shape
    margin = _REACH * step
    textured = level = off = negative = 0
    gaps = np.empty(_MOST_PATCHES)
    # Rows of equal length, so that a shifted comparison is one flat loop.
    own, window = np.zeros((side, side + 2), np.float32), np.zeros((side, side + 2), np.float32)
    other = np.zeros((side + 2 * margin + 1, side + 2), np.float32)
    window[:, :side] = 1
    costs = np.empty(2 * _REACH + 1)
    for index in range(_MOST_PATCHES if min(height - 2 * margin, width) > side else 0):
        if level - off >= needed * textured + _SAFE_LEAD:
            break
        # The R2 sequence: however early it stops, its points are spread evenly.
        y = margin + int((height - side - 2 * margin) * ((0.5 + index * 0.569840) % 1))
        x = int((width - side) * ((0.5 + index * 0.754878) % 1))
        if in_scene.size and not in_scene[y - margin : y + side + margin, x : x + side].all():
            continue
        if _left_patch(left, y, x, own) < _LEAST_TEXTURE:
            continue
        if not _right_patch(right, disparity, y - margin, x, other):
            continue
        textured += 1
        for row in range(len(costs)):
            costs[row] = _zncc_cost(own.ravel(), window.ravel(), other[row * step :].ravel())
        best = np.argmin(costs)
        if costs[best] > 1 - _LEAST_CORRELATION:
            continue
        if costs[best] < _CLEAR_WIN * costs[_REACH]:
            off += 1
        elif best == _REACH and costs[best] < _CLEAR_WIN * min(costs[1], costs[-2]):
            level += 1
            negative += disparity[y + side // 2, x + side // 2] < floor
        else:
            continue
        gaps[level + off - 1] = step * (_lowest_point(costs, best) - _REACH)
    return textured, level, off, negative, gaps[: level + off]


@kernel
def _left_patch(left: Image, y: int, x: int, own: Map) -> float:
    """Fill `own` with the patch at (y, x), less its mean, and return its texture."""
    side = len(own)
    total = down = across = np.float32(0)
    for row in range(side):
        pixels = left[y + row, x:]
        for column in range(side):
            own[row, column] = _brightness(pixels, column)
            total += own[row, column]
    for row in range(1, side):
        for column in range(1, side):
            down += (own[row, column] - own[row - 1, column]) ** 2
            across += (own[row, column] - own[row, column - 1]) ** 2
    for row in range(side):
        for column in range(side):
            own[row, column] -= total / np.float32(side * side)
    # A horizontal edge matches at any disparity, so it would vouch for a wrong one.
    return np.sqrt(down) / side if 3 * across > down else 0.0


@kernel
def _right_patch(right: Image, disparity: Map, y: int, x: int, other: Map) -> bool:
    """Fill `other` with what the patch at (y, x) was matched to, if that is in the image."""
    columns = other.shape[1]
    for row in range(len(other) - 1):
        # One shift for each row follows the ground, yet cannot bend a wrong patch into shape.
        start = x - 1 - disparity[y + row, x + columns // 2 - 1]
        if not 0 <= start < disparity.shape[1] - columns:
            return False
        pixels, part = right[y + row, int(start) :], np.float32(start - int(start))
        before = _brightness(pixels, 0)
        for column in range(columns):
            after = _brightness(pixels, column + 1)
            other[row, column] = before + part * (after - before)
            before = after
    return True


@kernel(forceinline=True)
def _brightness(pixels: Image, x: int) -> np.float32:
    at = np.uintp(x)
    total = np.int32(pixels[at, 0]) + 2 * np.int32(pixels[at, 1]) + np.int32(pixels[at, 2])
    return np.float32(total) * np.float32(0.25)


@kernel(fastmath={"reassoc", "contract"})
def _zncc_cost(own: Map, window: Map, other: Map) -> float:
    """1 - the best zero-mean normalised cross-correlation (ZNCC) of three neighbouring columns."""
    best = 0.0
    for column in range(3):
        shifted, offset = other[column:], other[column]  # the offset keeps float32 sums exact
        count = energy = total = squares = product = np.float32(0)
        for at in range(len(own)):
            value = (shifted[at] - offset) * window[at]
            count += window[at]
            energy += own[at] * own[at]
            total += value
            squares += value * value
            product += value * own[at]
        variation = max(float(squares - total * total / count), 0.0)
        best = max(best, product / np.sqrt(energy * variation + 1))
    return max(1 - best, 1e-3)


@kernel
def _lowest_point(values: Map, at: int) -> float:
    """The vertex of the parabola through the least value and its neighbours."""
    if not 0 < at < len(values) - 1:
        return at
    before, after = values[at - 1] - values[at], values[at + 1] - values[at]
    return at + (before - after) / (2 * (before + after) + 1e-9)
