"""Which winners to keep, and a score for each: uniqueness, support, texture and flatness."""

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.filters import FILLED, KEPT
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    as_words,
    distance,
    load,
    maximum,
    mean,
    minimum,
    store,
    where,
)
from playdepth.stereo.matching.padding import Bytes, Words, flat_index, repeat_ends, unpadded_width
from playdepth.stereo.matching.winners import NO_CONTRAST, STEPS

_LEAST_SUPPORT = 5
"""Of 25 neighbours, how many must have found the same surface."""


@kernel
def reject_outliers(
    steps: Words, uniqueness: Bytes, contrast: Bytes, state: Bytes, score: Bytes, texture: Bytes
) -> None:
    """Keep the winners that are unique and not alone, and score the evidence around each."""
    width = unpadded_width(steps)
    for y in range(len(steps)):
        for x in range(0, width, LANES):
            at = flat_index(steps, y, x)
            own = load(steps, at)
            support, total, contrasts = as_bytes(0), as_bytes(0), as_bytes(0)
            for dy in range(-6, 7, 3):
                for dx in range(-6, 7, 3):
                    other = flat_index(steps, y + dy, x + dx)
                    agrees = distance(load(steps, other), own) <= STEPS + 4 + 2 * abs(dy)
                    weight = where(agrees, load(uniqueness, other) >> 2, 0)
                    support += minimum(weight, 1)
                    total += minimum(weight, 15)
                    contrasts += where(weight == 0, as_bytes(NO_CONTRAST), load(contrast, other))
            unique = as_bytes(0) < load(uniqueness, at) >> 2
            kept = unique & (as_bytes(_LEAST_SUPPORT) <= support)
            store(state, at, where(kept, as_bytes(KEPT), FILLED))
            store(score, at, total)
            # A winner among mere noise looks a little better than its rivals, hence `support`.
            store(texture, at, contrasts - support - 25 * (NO_CONTRAST - 1))
        repeat_ends(texture[y], width)


@kernel
def lower_on_blanks(grey: Grey, texture: Bytes, y: int, score: Bytes) -> None:
    """Paths alone make a winner on a blank wall look unique, so a full score takes texture."""
    for x in range(0, unpadded_width(texture), LANES):
        at = flat_index(texture, y, x)
        total, varied = as_words(0), as_bytes(0)
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                total += as_words(load(texture, flat_index(texture, y + dy, x + dx)))
                varied |= load(grey, flat_index(grey, y + 6 * dy, x + 6 * dx)) ^ load(grey, at)
        faint = where(varied == 0, as_words(0), 24)
        share = minimum(maximum(total - 9 * 25, faint), 128)
        store(score, at, as_bytes(as_words(load(score, at)) * share >> 7))


@kernel
def lower_on_bends(steps: Words, y: int, score: Bytes) -> None:
    """Lower a row's score by up to three quarters where the surface around it is not a plane."""
    for x in range(0, unpadded_width(steps), LANES):
        at = flat_index(steps, y, x)
        bend = as_words(0)
        for dy, dx in ((0, 14), (10, 0), (7, 10), (7, -10)):
            ends = (
                load(steps, flat_index(steps, y - dy, x - dx)),
                load(steps, flat_index(steps, y + dy, x + dx)),
            )
            bend += minimum(distance(mean(ends[0], ends[1]), load(steps, at)), 2 * STEPS)
        store(
            score,
            at,
            as_bytes(as_words(load(score, at)) * (as_words(256) - bend - (bend >> 1)) >> 8),
        )
