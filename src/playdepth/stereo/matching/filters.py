"""Filters on a map of sub-pixel steps: filling its gaps, and removing its noise."""

from typing import Any

import numpy as np

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    as_words,
    distance,
    find,
    load,
    maximum,
    minimum,
    store,
    where,
)
from playdepth.stereo.matching.padding import (
    MARGIN,
    Bytes,
    Words,
    flat_index,
    repeat_ends,
    unpadded_width,
)
from playdepth.stereo.matching.winners import STEPS

KEPT, FILLED, OCCLUDED = 0, 1, 2
"""A pixel's state."""


@kernel
def fill_row(raw: Words, width: int, state: Bytes, steps: Words) -> None:
    """Give each gap the farther of its two neighbours: a gap is mostly hidden background."""
    for x in range(len(raw)):
        steps[x] = raw[x]
    first, last = MARGIN, MARGIN + width
    start = find(state, first, last, FILLED)
    while start < last:
        stop = find(state, start, last, KEPT)
        if stop - start < width:
            before = np.int64(raw[start - 1 if start > first else stop])
            after = np.int64(raw[stop if stop < last else start - 1])
            steps[start:stop] = min(before, after)
            state[max(start, stop - (after - before) // STEPS) : stop] = OCCLUDED
        start = find(state, stop, last, FILLED)
    repeat_ends(steps, width)
    repeat_ends(state, width)


@kernel
def weighted_median(
    steps: Words, grey: Grey, state: Bytes, dy: int, dx: int, chosen: Words
) -> None:
    """Of five pixels on a line, take the value nearest to those of like brightness.

    Distances are truncated, so strictly it is a weighted medoid. It removes specks and moves depth
    edges onto image edges, and unlike a mean it never invents a depth between two surfaces.
    """
    width = unpadded_width(steps)
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            own = load(grey, flat_index(steps, y, x))
            v0 = _weighted(steps, grey, state, own, y, x)
            v1 = _weighted(steps, grey, state, own, y - dy, x - dx)
            v2 = _weighted(steps, grey, state, own, y + dy, x + dx)
            v3 = _weighted(steps, grey, state, own, y - 2 * dy, x - 2 * dx)
            v4 = _weighted(steps, grey, state, own, y + 2 * dy, x + 2 * dx)
            samples = (v0, v1, v2, v3, v4)
            best, least = v0[0], as_words(0xFFFF)
            for value, _ in samples:
                spread = as_words(0)
                for other, weight in samples:
                    spread += minimum(distance(other, value), 4 * STEPS) * weight
                best, least = where(spread < least, value, best), minimum(least, spread)
            store(chosen, flat_index(steps, y, x), best)
        repeat_ends(chosen[y], width)


@kernel(forceinline=True)
def _weighted(steps: Words, grey: Grey, state: Bytes, own: Any, y: int, x: int) -> Any:
    at = flat_index(steps, y, x)
    likeness = maximum(as_bytes(24) - distance(load(grey, at), own), 2)
    return load(steps, at), as_words(where(load(state, at) == KEPT, likeness, likeness >> 1))


@kernel
def smooth(steps: Words, reach: int, smoothed: Words) -> None:
    """Average the eight neighbours `reach` pixels away, where they lie on the same surface."""
    width = unpadded_width(steps)
    tolerance = 2 * STEPS
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            own = load(steps, flat_index(steps, y, x))
            # Offsets from `own - tolerance`, which cannot overflow as a sum of values could.
            offsets = as_words(0)
            for dy, dx in ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)):
                other = load(steps, flat_index(steps, y + dy * reach, x + dx * reach))
                offset = other + tolerance - own
                offsets += where(distance(other, own) <= tolerance, offset, tolerance)
            store(smoothed, flat_index(steps, y, x), own + ((offsets + 4) >> 3) - tolerance)
        repeat_ends(smoothed[y], width)
