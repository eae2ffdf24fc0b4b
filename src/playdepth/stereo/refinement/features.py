"""The network's inputs: each candidate, how well it matches, and what the image looks like.

No feature holds a disparity itself, only differences, so one network serves any signed range.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Map
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.lanes import count_bits
from playdepth.stereo.matching.winners import STEPS
from playdepth.stereo.refinement.candidates import COUNT, DIRECTIONS, Candidates, Window, propose
from playdepth.stereo.refinement.matches import Matches

INPUTS = "sgm-features/1"
"""What a model card calls these inputs. A change to their values is a new version."""
STRIDE = 16
"""The inputs' sides, in cells, are multiples of this."""
PIXEL_CANDIDATES = 6
"""`sgm`'s value and its unfiltered one, for each of the three other pixels of a cell."""
CHANNELS = 96
UNIT = 32
"""What 1 is among the int8 features."""

Features = NDArray[np.int8]
Words = NDArray[np.int16]
# The channels: two for each candidate, then the census costs, then the context.
_CENSUS = 2 * (COUNT + PIXEL_CANDIDATES)
_CONTEXT = _CENSUS + COUNT + 2
_OUTSIDE = -64


def _table(values: np.ndarray) -> Features:
    return np.rint(values * UNIT).clip(-127, 127).astype(np.int8)


# Both tables are fine near zero and still tell large values apart.
_REACH = 128 * STEPS
_OF_STEPS = _table(0.7 * np.arcsinh(np.arange(-_REACH, _REACH + 1) / STEPS * 1.5))
_OF_LEVELS = _table(0.7 * np.arcsinh(np.arange(-255, 256) / 3))


def network_inputs(
    matches: Matches, window: Window | None = None, threads: int | None = None
) -> dict[str, np.ndarray]:
    """The graph's inputs for a window of cells, without the batch axis, padded to `STRIDE`.

    `base` (1, h, w) is `sgm`'s disparity, `offsets` are the candidates less the base in
    1 / STEPS pixels, and `features` describe them.
    """
    window = window or (slice(0, None), slice(0, None))
    candidates = propose(matches, window)
    height, width = candidates.reliable.shape
    shape = (-(-height // STRIDE) * STRIDE, -(-width // STRIDE) * STRIDE)
    offsets = np.empty((COUNT + PIXEL_CANDIDATES, *shape), np.int16)
    features = np.empty((CHANNELS, *shape), np.int8)
    origin = window[0].start, window[1].start
    gaps = _brightness_gaps(matches.left, matches.right, candidates.disparities[0], *origin)
    exposure = cv2.blur(gaps, (21, 21))
    for_each(
        lambda band: _describe(matches, candidates, exposure, *origin, *band, offsets, features),
        row_bands(shape[0], 64),
        threads,
    )
    base = np.pad(
        candidates.disparities[0], ((0, shape[0] - height), (0, shape[1] - width)), "edge"
    )
    return {"base": base[None], "offsets": offsets, "features": features}


@kernel
def _in_steps(difference: float) -> Any:
    steps = min(max(difference * np.float32(STEPS), np.float32(-32767)), np.float32(32767))
    return np.int32(np.int32(steps + np.float32(32768.5)) - np.int32(32768))


@kernel
def _of_steps(steps: int) -> int:
    return _OF_STEPS[np.uintp(min(max(steps, -_REACH), _REACH) + _REACH)]


@kernel
def _of_levels(difference: int) -> int:
    return _OF_LEVELS[np.uintp(min(max(difference, -255), 255) + 255)]


@kernel
def _gap(left: Grey, right: Grey, x: int, seen_at: int) -> np.int64:
    """STEPS times a left pixel's brightness less that of its match, `seen_at` steps along."""
    at = min(max(seen_at, 0), (len(right) - 1) * STEPS - 1)
    whole, part = np.uintp(at >> 4), at & 15
    low, high = np.int64(right[whole]), np.int64(right[whole + np.uintp(1)])
    return (np.int64(left[np.uintp(x)]) - low) * STEPS - part * (high - low)


@kernel
def _brightness_gaps(left: Grey, right: Grey, own: Map, top: int, start: int) -> Words:
    """How much brighter the left view is in each cell. Blurred, it is the gap in exposure."""
    gaps = np.empty(own.shape, np.int16)
    for y in range(own.shape[0]):
        left_row, right_row = left[2 * (top + y)], right[2 * (top + y)]
        for cell in range(own.shape[1]):
            x = 2 * (start + cell)
            gaps[y, cell] = _gap(left_row, right_row, x, int((x - own[y, cell]) * STEPS))
    return gaps


@kernel
def _describe(
    matches: Matches,
    candidates: Candidates,
    exposure: Words,
    top: int,
    start: int,
    first: int,
    last: int,
    offsets: Words,
    features: Features,
) -> None:
    height, width = exposure.shape
    # One row of every channel, close together in the cache.
    out = np.empty((CHANNELS, width), np.int8)
    steps = np.empty((len(offsets), width), np.int16)
    seen_at = np.empty(width, np.int32)
    for row in range(first, last):
        y = min(row, height - 1)
        image_y, own = 2 * (top + y), candidates.disparities[0, y]
        bits = matches.left_bits[image_y : image_y + 2], matches.right_bits[image_y : image_y + 2]
        for k in range(len(offsets)):
            if k < COUNT:
                dy, x, values = 0, 2 * start, candidates.disparities[k, y]
            else:
                source = matches.match.disparity if k < COUNT + 3 else matches.unfiltered
                dy, dx = divmod((k - COUNT) % 3 + 1, 2)
                x = 2 * start + dx
                values = source[image_y + dy, x : x + 2 * width : 2].copy()
            _place(values, own, x, steps[k], seen_at)
            greys = matches.left[image_y + dy], matches.right[image_y + dy]
            _compare_pixels(*greys, x, steps[k], seen_at, exposure[y], out[2 * k], out[2 * k + 1])
            if k < COUNT:
                _compare_census(*bits, x, seen_at, 0, out[_CENSUS + k])
            if k == 0:
                # The costs on both sides of the base tell the network which way to move it.
                _compare_census(*bits, x, seen_at, 1, out[_CENSUS + COUNT])
                _compare_census(*bits, x, seen_at, -1, out[_CENSUS + COUNT + 1])
        _describe_context(matches, candidates, top, start, y, out[_CONTEXT:])
        _store_row(steps, row, offsets)
        _store_row(out, row, features)


@kernel
def _store_row(channels: Any, row: int, maps: Any) -> None:
    for channel in range(len(channels)):
        source, target = channels[channel], maps[channel, row]
        for x in range(len(source)):
            target[x] = source[x]
        target[len(source) :] = source[-1]


@kernel
def _place(values: Map, own: Map, start: int, steps: Words, seen_at: NDArray[np.int32]) -> None:
    """How far each value lies from the base, and where it lands in the right view."""
    for cell in range(len(values)):
        steps[cell] = _in_steps(values[cell] - own[cell])
        x = np.float32(np.int32(start + 2 * cell))
        seen_at[cell] = np.int32((x - values[cell]) * np.float32(STEPS))


@kernel
def _compare_pixels(
    left: Grey,
    right: Grey,
    start: int,
    steps: Words,
    seen_at: NDArray[np.int32],
    exposure: Words,
    difference: Features,
    misfit: Features,
) -> None:
    """How well one pixel matches: a noisy test, but unlike a window it is exact at edges."""
    for cell in range(len(steps)):
        difference[cell] = _of_steps(steps[cell])
        gap = _gap(left, right, start + 2 * cell, seen_at[cell]) - exposure[cell]
        misfit[cell] = _of_levels((abs(gap) + STEPS // 2) >> 4)


@kernel
def _compare_census(
    left: Any, right: Any, start: int, seen_at: NDArray[np.int32], shift: int, cost: Features
) -> None:
    """The census cost of a cell's four pixels, at the nearest whole disparity."""
    width = left.shape[1]
    for cell in range(len(cost)):
        match = ((seen_at[cell] + STEPS // 2) >> 4) + shift
        here, there = np.uintp(start + 2 * cell), np.uintp(min(max(match, 0), width - 2))
        bits = np.int64(0)
        for y in range(2):
            for dx in (np.uintp(0), np.uintp(1)):
                bits += np.int64(count_bits(left[y, here + dx] ^ right[y, there + dx]))
        cost[cell] = 2 * np.minimum(bits, 64) - 48 if 0 <= match < width else _OUTSIDE


@kernel
def _describe_context(
    matches: Matches, candidates: Candidates, top: int, start: int, y: int, out: Features
) -> None:
    """Confidences, slopes and colours of a row of cells."""
    image, grey, match = matches.image, matches.left, matches.match
    own, distances, reliable = candidates.disparities[0], candidates.distances, candidates.reliable
    height, width = own.shape
    below = min(y + 1, height - 1)
    row, row_below = 2 * (top + y), 2 * (top + below)
    confidence, measured, occluded = match.confidence[row], match.measured[row], match.occluded[row]
    right_confidence = matches.from_right_confidence[top + y, start:]
    half_confidence = matches.half_confidence[top + y, start:]
    for x in range(width):
        at, next_cell = np.uintp(2 * (start + x)), np.uintp(min(x + 1, width - 1))
        out[0, x] = 2 * UNIT * confidence[at]
        out[1, x] = 2 * UNIT * right_confidence[x]
        out[2, x] = 2 * UNIT * half_confidence[x]
        out[3, x] = UNIT * (np.int64(reliable[y, x]) + measured[at] - occluded[at])
        out[4, x] = 2 * UNIT * (own[y, x] - np.rint(own[y, x]))
        out[5, x] = _of_steps(2 * _in_steps(own[y, next_cell] - own[y, x]))
        out[6, x] = _of_steps(2 * _in_steps(own[below, x] - own[y, x]))
        out[7, x] = _of_levels(min(int(at - own[y, x]), 16))
    for x in range(width):
        column, beside = 2 * (start + x), 2 * (start + min(x + 1, width - 1))
        for pixel in range(1, 4):
            step = np.int64(grey[row + pixel // 2, column + pixel % 2]) - grey[row, column]
            out[7 + pixel, x] = _of_levels(step)
        for channel in range(3):
            colour = np.int64(image[row, column, channel])
            out[11 + channel, x] = (colour - 112) >> 1
            out[14 + channel, x] = _of_levels(image[row, beside, channel] - colour)
            out[17 + channel, x] = _of_levels(image[row_below, column, channel] - colour)
    for index in range(4):
        dy, dx = DIRECTIONS[index]
        for x in range(width):
            column, reach = 2 * (start + x), 2 * distances[index, y, x]
            there = np.uintp(row + dy * reach), np.uintp(column + dx * reach)
            unlike = 0
            for channel in range(3):
                colour = np.int64(image[row, np.uintp(column), channel])
                unlike += abs(image[there[0], there[1], channel] - colour)
            out[20 + index, x] = _of_levels(reach - 2) if reach else _OUTSIDE
            out[24 + index, x] = _of_levels(unlike >> 1)
