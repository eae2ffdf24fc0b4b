"""From each pixel's winner to a dense map: reject, fill, let neighbours vote, and smooth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.cost import MARGIN, RADIUS, Bytes, unframed_width
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    as_words,
    distance,
    first_lane,
    load,
    maximum,
    mean,
    minimum,
    store,
    where,
)
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.semiglobal import NO_CONTRAST, STEPS, Winners

Words = NDArray[np.uint16]

_BAND_ROWS = 256
_WAKING_PIXELS = 10_000
"""About how many pixels one thread cleans while another wakes up."""
_HALO_ROWS = 19
"""The filters' whole reach, so that bands leave no seams."""
_LEAST_SUPPORT = 5
"""Of 25 neighbours, how many must have found the same surface."""
_EVEN_TRUST = 34
"""The trust that gives a confidence of one half."""
_KEPT, _FILLED, _HIDDEN = 0, 1, 2


def clean(left: Grey, winners: Winners, lowest: int, threads: int | None = None) -> Match:
    """The dense result for the framed image `left`, whose search began at `lowest`."""
    shape = (len(winners.steps), left.shape[1] - 3 * MARGIN)
    match = Match(*(np.empty(shape, dtype) for dtype in (np.float32, np.float32, bool, bool)))
    for_each(
        lambda band: _clean_band(left, *winners, lowest, *band, *match),
        row_bands(shape[0], _BAND_ROWS, _WAKING_PIXELS // shape[1]),
        threads,
    )
    return match


@kernel
def _clean_band(
    left: Grey,
    all_steps: Words,
    margin: Bytes,
    contrast: Bytes,
    lowest: int,
    top: int,
    bottom: int,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
) -> None:
    width = unframed_width(left)
    first, last = max(top - _HALO_ROWS, 0), min(bottom + _HALO_ROWS, len(all_steps))
    grey, raw = left[RADIUS + first : RADIUS + last], all_steps[first:last]
    steps, spare = np.empty_like(raw), np.empty_like(raw)
    state, trust, texture = np.empty_like(grey), np.empty_like(grey), np.empty_like(grey)

    _judge(raw, margin[first:last], contrast[first:last], state, trust, texture)
    for y in range(len(raw)):
        _fill_row(raw[y], width, state[y], steps[y])
    _vote(steps, grey, state, 4, 0, spare)
    _vote(spare, grey, state, 0, 4, steps)
    _vote(steps, grey, state, 1, 0, spare)
    _smooth(spare, 1, steps)
    _smooth(steps, 2, spare)
    for y in range(top, bottom):
        row = y - first
        _distrust_blanks(grey, texture, row, trust)
        _distrust_bends(spare, row, trust)
        found = spare[row, MARGIN:], raw[row, MARGIN:], state[row, MARGIN:], trust[row, MARGIN:]
        _emit_row(*found, lowest, disparity[y], confidence[y], measured[y], occluded[y])


@kernel(inline="always")
def _index(rows: Any, y: int, x: int) -> int:
    """The flat index of a pixel, with rows past the ends taken from the ends."""
    return min(max(y, 0), len(rows) - 1) * rows.shape[1] + MARGIN + x


@kernel(inline="always")
def _extend(row: Any, width: int) -> None:
    """Repeat a row's end values into its margins."""
    row[:MARGIN] = row[MARGIN]
    row[MARGIN + width :] = row[MARGIN + width - 1]


@kernel
def _judge(
    steps: Words, margin: Bytes, contrast: Bytes, state: Bytes, trust: Bytes, texture: Bytes
) -> None:
    """Keep the winners that are distinct and not alone, and score the evidence around each."""
    width = unframed_width(steps)
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            at = _index(steps, y, x)
            own = load(steps, at)
            support, margins, contrasts = as_bytes(0), as_bytes(0), as_bytes(0)
            for dy in range(-6, 7, 3):
                for dx in range(-6, 7, 3):
                    other = _index(steps, y + dy, x + dx)
                    agrees = distance(load(steps, other), own) <= STEPS + 4 + 2 * abs(dy)
                    weight = where(agrees, load(margin, other) >> 2, 0)
                    support += minimum(weight, 1)
                    margins += minimum(weight, 15)
                    contrasts += where(weight == 0, as_bytes(NO_CONTRAST), load(contrast, other))
            distinct = as_bytes(0) < load(margin, at) >> 2
            kept = distinct & (as_bytes(_LEAST_SUPPORT) <= support)
            store(state, at, where(kept, as_bytes(_KEPT), _FILLED))
            store(trust, at, margins)
            # A winner among mere noise looks a little better than its rivals, hence `support`.
            store(texture, at, contrasts - support - 25 * (NO_CONTRAST - 1))
        _extend(texture[y], width)


@kernel
def _find(state: Bytes, start: int, stop: int, wanted: int) -> int:
    for x in range(start, stop, LANES):
        lane = first_lane(load(state, x) == wanted)
        if lane < LANES:
            return min(x + lane, stop)
    return stop


@kernel
def _fill_row(raw: Words, width: int, state: Bytes, steps: Words) -> None:
    """Give each gap the farther of its two neighbours: a gap is mostly hidden background."""
    for x in range(len(raw)):
        steps[x] = raw[x]
    first, last = MARGIN, MARGIN + width
    start = _find(state, first, last, _FILLED)
    while start < last:
        stop = _find(state, start, last, _KEPT)
        if stop - start < width:
            before = np.int64(raw[start - 1 if start > first else stop])
            after = np.int64(raw[stop if stop < last else start - 1])
            steps[start:stop] = min(before, after)
            state[max(start, stop - (after - before) // STEPS) : stop] = _HIDDEN
        start = _find(state, stop, last, _FILLED)
    _extend(steps, width)
    _extend(state, width)


@kernel
def _vote(steps: Words, grey: Grey, state: Bytes, dy: int, dx: int, chosen: Words) -> None:
    """Of five pixels on a line, take the value nearest to those of like brightness.

    This weighted medoid removes specks and moves depth edges onto image edges, and unlike a mean
    it never invents a depth between two surfaces.
    """
    width = unframed_width(steps)
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            own = load(grey, _index(steps, y, x))
            v0 = _voter(steps, grey, state, own, y, x)
            v1 = _voter(steps, grey, state, own, y - dy, x - dx)
            v2 = _voter(steps, grey, state, own, y + dy, x + dx)
            v3 = _voter(steps, grey, state, own, y - 2 * dy, x - 2 * dx)
            v4 = _voter(steps, grey, state, own, y + 2 * dy, x + 2 * dx)
            voters = (v0, v1, v2, v3, v4)
            best, least = v0[0], as_words(0xFFFF)
            for value, _ in voters:
                dissent = as_words(0)
                for other, weight in voters:
                    dissent += minimum(distance(other, value), 4 * STEPS) * weight
                best, least = where(dissent < least, value, best), minimum(least, dissent)
            store(chosen, _index(steps, y, x), best)
        _extend(chosen[y], width)


@kernel(inline="always")
def _voter(steps: Words, grey: Grey, state: Bytes, own: Any, y: int, x: int) -> Any:
    at = _index(steps, y, x)
    likeness = maximum(as_bytes(24) - distance(load(grey, at), own), 2)
    return load(steps, at), as_words(where(load(state, at) == _KEPT, likeness, likeness >> 1))


@kernel
def _smooth(steps: Words, reach: int, smoothed: Words) -> None:
    """Average the eight neighbours `reach` pixels away, where they lie on the same surface."""
    width = unframed_width(steps)
    tolerance = 2 * STEPS
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            own = load(steps, _index(steps, y, x))
            # Offsets from `own - tolerance`, which cannot overflow as a sum of values could.
            offsets = as_words(0)
            for dy, dx in ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)):
                other = load(steps, _index(steps, y + dy * reach, x + dx * reach))
                offset = other + tolerance - own
                offsets += where(distance(other, own) <= tolerance, offset, tolerance)
            store(smoothed, _index(steps, y, x), own + ((offsets + 4) >> 3) - tolerance)
        _extend(smoothed[y], width)


@kernel
def _distrust_blanks(grey: Grey, texture: Bytes, y: int, trust: Bytes) -> None:
    """Paths alone give a blank wall good margins, so these count in full only on texture."""
    for x in range(0, unframed_width(texture), LANES):
        at = _index(texture, y, x)
        total, varied = as_words(0), as_bytes(0)
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                total += as_words(load(texture, _index(texture, y + dy, x + dx)))
                varied |= load(grey, _index(grey, y + 6 * dy, x + 6 * dx)) ^ load(grey, at)
        faint = where(varied == 0, as_words(0), 24)
        share = minimum(maximum(total - 9 * 25, faint), 128)
        store(trust, at, as_bytes(as_words(load(trust, at)) * share >> 7))


@kernel
def _distrust_bends(steps: Words, y: int, trust: Bytes) -> None:
    """Lower a row's trust by up to three quarters where the surface around it is not a plane."""
    for x in range(0, unframed_width(steps), LANES):
        at = _index(steps, y, x)
        bend = as_words(0)
        for dy, dx in ((0, 14), (10, 0), (7, 10), (7, -10)):
            ends = (
                load(steps, _index(steps, y - dy, x - dx)),
                load(steps, _index(steps, y + dy, x + dx)),
            )
            bend += minimum(distance(mean(ends[0], ends[1]), load(steps, at)), 2 * STEPS)
        store(
            trust,
            at,
            as_bytes(as_words(load(trust, at)) * (as_words(256) - bend - (bend >> 1)) >> 8),
        )


@kernel
def _emit_row(
    steps: Words,
    raw: Words,
    state: Bytes,
    trust: Bytes,
    lowest: int,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
) -> None:
    width = len(disparity)
    for x in range(width):
        disparity[x] = np.float32(steps[x]) * np.float32(1 / STEPS) + np.float32(lowest)
    for x in range(width):
        seen_at = np.float32(np.int32(x)) - disparity[x]
        outside = (seen_at < np.float32(-0.5)) | (seen_at > np.float32(width - 0.5))
        unchanged = np.uint16(max(steps[x], raw[x]) - min(steps[x], raw[x])) <= 2 * STEPS
        measured[x] = (state[x] == _KEPT) & (trust[x] > 0) & unchanged & ~outside
        occluded[x] = (state[x] == _HIDDEN) | outside
    for x in range(width):
        odds = np.float32(trust[x]) * np.float32(1 / _EVEN_TRUST)
        odds *= odds
        confidence[x] = odds / (odds + np.float32(1)) * np.float32(1 if measured[x] else 0.5)
