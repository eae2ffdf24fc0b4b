"""Levelling: removing the fraction of a pixel by which a rectified pair's rows still disagree.

No calibration is exact, and half a pixel is enough to ruin the match on fine texture and on edges
that are nearly level. Patches of a quick match measure the row error (Lucas and Kanade, 1981), a
smooth surface is fitted through them, and the right view is resampled. `refined` and its training
run this stage between rectifying and matching; `sgm` saves the time.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Image, Map, Matrix
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import padded, to_grey
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.matching.sgm import match_reduced

_SIDE = 8
"""Of a patch, at half size. All lengths here are at half size, until `_resample`."""
_MOST_PATCHES = 1500
_PATCH_SPREAD = 0.06  # how far a perfectly textured patch may still be off
# Of the terms 1, x, y, xy, x², y², with x and y from -1 to 1. They keep blank corners in place.
_PRIOR_SPREADS = np.array([0.3, 0.15, 0.15, 0.05, 0.05, 0.05])
_NEGLIGIBLE = 0.04  # RMS
_RUN = 32  # pixels of a row that move together


class LevelledPair(NamedTuple):
    """A pair of even size, and what levelling found out on the way."""

    image: Image
    """The left view in colour."""
    left: Grey
    right: Grey
    bounds: tuple[int, int]
    """The lowest and highest disparity to search."""
    half: Match
    """The match at half size, before levelling."""


def level(
    left: Image, right: Image, search: SearchRange, threads: int | None = None
) -> LevelledPair:
    """Level a rectified pair. An odd last row or column is repeated."""
    border = (0, left.shape[0] % 2, 0, left.shape[1] % 2, cv2.BORDER_REPLICATE)
    image = cv2.copyMakeBorder(left, *border)
    greys = to_grey(image), cv2.copyMakeBorder(to_grey(right), *border)
    bounds = search.of(padded(greys[0]), padded(greys[1]), threads)
    half = match_reduced(*greys, bounds, 2, threads)
    return LevelledPair(image, greys[0], _levelled(*greys, half), bounds, half)


def _levelled(left: Grey, right: Grey, half: Match) -> Grey:
    """The right view moved up or down onto the left's rows. `half` matches them at half size."""
    height, width = half.disparity.shape
    corners = _trusted_patches(half.confidence)
    if not len(corners):
        return right
    y, x = (corners + _SIDE // 2).T
    u, v = 2 * (x - half.disparity[y, x]) / width - 1, 2 * y / height - 1
    terms = np.stack([np.ones_like(v), u, v, u * v, u * u, v * v], axis=1)
    small = cv2.pyrDown(left), cv2.pyrDown(right)
    surface = np.zeros(len(_PRIOR_SPREADS))
    for tolerance in (1.0, 0.25, 0.15):
        errors = terms @ surface
        steps, variances = _measure(*small, half.disparity, corners, errors)
        weighted = terms.T / (variances + _PATCH_SPREAD**2) / (1 + (steps / tolerance) ** 2)
        normal = weighted @ terms + np.diag(_PRIOR_SPREADS**-2)
        surface = np.linalg.solve(normal, weighted @ (errors + steps))
    if np.mean((terms @ surface) ** 2) < _NEGLIGIBLE**2:
        return right
    return _resample(right, (2 * surface).astype(np.float32))


def _trusted_patches(confidence: Map) -> NDArray[np.intp]:
    """The (top, left) corners of evenly spread patches that were matched well."""
    step = max(_SIDE, math.ceil((confidence.size / _MOST_PATCHES) ** 0.5))
    means = cv2.blur(confidence, (_SIDE, _SIDE), anchor=(0, 0))
    return 1 + step * np.argwhere(means[1:-_SIDE:step, 1:-_SIDE:step] > 0.6)


@kernel
def _measure(
    left: Grey, right: Grey, disparity: Map, corners: NDArray[np.intp], errors: Matrix
) -> tuple[Matrix, Matrix]:
    """Each patch's Lucas-Kanade step down from its assumed row error, and that step's variance."""
    steps, variances = np.zeros(len(corners)), np.full(len(corners), np.inf)
    own = np.empty((_SIDE + 2, _SIDE + 2), np.float32)
    seen = np.empty((_SIDE + 2, _SIDE + 2), np.float32)
    for patch in range(len(corners)):
        top, start = corners[patch, 0] - 1, corners[patch, 1] - 1
        for row in range(_SIDE + 2):
            for column in range(_SIDE + 2):
                y, x = top + row, start + column
                own[row, column] = left[y, x]
                seen[row, column] = _bilinear(right, y + errors[patch], x - disparity[y, x])
        contrast = min(_standardise(own), _standardise(seen))
        xx = xy = yy = xe = ye = ee = np.float32(1e-6)
        for y in range(1, _SIDE + 1):
            for x in range(1, _SIDE + 1):
                along = (own[y, x + 1] - own[y, x - 1] + seen[y, x + 1] - seen[y, x - 1]) / 4
                down = (own[y + 1, x] - own[y - 1, x] + seen[y + 1, x] - seen[y - 1, x]) / 4
                gap = own[y, x] - seen[y, x]
                xx, xy, yy = xx + along * along, xy + along * down, yy + down * down
                xe, ye, ee = xe + along * gap, ye + down * gap, ee + gap * gap
        # The disparity is free too, so a slanted edge says nothing about rows.
        information = yy - xy * xy / xx
        if contrast > 0.5 and information > 0.05 + 0.1 * yy:
            steps[patch] = (ye - xy * xe / xx) / information
            misfit = max(ee - xe * xe / xx - steps[patch] ** 2 * information, 0)
            # Blurred pixels are not independent: a patch holds about eight samples.
            variances[patch] = (misfit / 8 + 0.5 / contrast**2) / information
    return steps, variances


@kernel
def _bilinear(grey: Grey, y: float, x: float) -> float:
    y, x = min(max(y, 0), grey.shape[0] - 1.001), min(max(x, 0), grey.shape[1] - 1.001)
    top, start = int(y), int(x)
    above = grey[top, start] + (x - start) * (float(grey[top, start + 1]) - grey[top, start])
    below = grey[top + 1, start]
    below += (x - start) * (float(grey[top + 1, start + 1]) - below)
    return above + (y - top) * (below - above)


@kernel
def _standardise(patch: Map) -> float:
    """Give a patch a mean of 0 and a spread of 1, and return the spread that it had."""
    # As loops, this compiles a second sooner than with NumPy's own mean and std.
    values, mean, squares = patch.reshape(-1), _mean(patch.reshape(-1)), 0.0
    for at in range(len(values)):
        values[at] -= mean
    rounding = _mean(values)
    for value in values:
        squares += (value - rounding) * (value - rounding)
    spread = math.sqrt(squares / len(values))
    for at in range(len(values)):
        values[at] /= spread + np.float32(1e-6)
    return spread


@kernel
def _mean(values: Map) -> np.float32:
    total = np.float32(0)
    for value in values:
        total += value
    return np.float32(total / len(values))


@kernel
def _resample(right: Grey, surface: Map) -> Grey:
    """Cubic interpolation down each column, which keeps the sharpness that the left view has."""
    height, width = right.shape
    moved = np.empty((height, width), np.uint8)
    for y in range(height):
        v = 2 * y / height - 1
        offset, slope = surface[0] + v * (surface[2] + v * surface[5]), surface[1] + v * surface[3]
        for start in range(0, width, _RUN):
            u = (2 * start + _RUN) / width - 1
            source = y + offset + u * (slope + u * surface[4])
            top, t = math.floor(source) - 1, source % 1
            # Keys's kernel, with a = -0.75.
            first, last = np.float32(-0.75 * t * (1 - t) ** 2), np.float32(-0.75 * t * t * (1 - t))
            second = np.float32(1 + t * t * (1.25 * t - 2.25))
            third = np.float32(1) - first - second - last
            a, b = _run(right, top, start), _run(right, top + 1, start)
            c, d = _run(right, top + 2, start), _run(right, top + 3, start)
            out = _run(moved, y, start)
            for x in range(len(out)):
                value = first * a[x] + second * b[x] + third * c[x] + last * d[x] + np.float32(0.5)
                out[x] = min(max(np.int32(value), np.int32(0)), np.int32(255))
    return moved


@kernel
def _run(grey: Grey, y: int, start: int) -> Grey:
    return grey[min(max(y, 0), len(grey) - 1), start : start + _RUN]
