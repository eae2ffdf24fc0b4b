"""From each pixel's winner to a dense map: reject, fill, filter and score."""

import numpy as np

from playdepth.geometry.arrays import Grey, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.confidence import lower_on_bends, lower_on_blanks, reject_outliers
from playdepth.stereo.matching.filters import KEPT, OCCLUDED, fill_row, smooth, weighted_median
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, Words, unpadded_width
from playdepth.stereo.matching.winners import STEPS, Winners

_BAND_ROWS = 256
_WAKING_PIXELS = 10_000
"""About how many pixels one thread cleans while another wakes up."""
_HALO_ROWS = 19
"""The filters' whole reach, so that bands leave no seams."""
_EVEN_SCORE = 34
"""The score that gives a confidence of one half."""


def clean(left: Grey, winners: Winners, lowest: int, threads: int | None = None) -> Match:
    """The dense result for the padded image `left`, whose search began at `lowest`."""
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
    uniqueness: Bytes,
    contrast: Bytes,
    lowest: int,
    top: int,
    bottom: int,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
) -> None:
    width = unpadded_width(left)
    first, last = max(top - _HALO_ROWS, 0), min(bottom + _HALO_ROWS, len(all_steps))
    grey, raw = left[RADIUS + first : RADIUS + last], all_steps[first:last]
    steps, spare = np.empty_like(raw), np.empty_like(raw)
    state, score, texture = np.empty_like(grey), np.empty_like(grey), np.empty_like(grey)

    reject_outliers(raw, uniqueness[first:last], contrast[first:last], state, score, texture)
    for y in range(len(raw)):
        fill_row(raw[y], width, state[y], steps[y])
    weighted_median(steps, grey, state, 4, 0, spare)
    weighted_median(spare, grey, state, 0, 4, steps)
    weighted_median(steps, grey, state, 1, 0, spare)
    smooth(spare, 1, steps)
    smooth(steps, 2, spare)
    for y in range(top, bottom):
        row = y - first
        lower_on_blanks(grey, texture, row, score)
        lower_on_bends(spare, row, score)
        found = spare[row, MARGIN:], raw[row, MARGIN:], state[row, MARGIN:], score[row, MARGIN:]
        _write_row(*found, lowest, disparity[y], confidence[y], measured[y], occluded[y])


@kernel
def _write_row(
    steps: Words,
    raw: Words,
    state: Bytes,
    score: Bytes,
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
        measured[x] = (state[x] == KEPT) & (score[x] > 0) & unchanged & ~outside
        occluded[x] = (state[x] == OCCLUDED) | outside
    for x in range(width):
        odds = np.float32(score[x]) * np.float32(1 / _EVEN_SCORE)
        odds *= odds
        confidence[x] = odds / (odds + np.float32(1)) * np.float32(1 if measured[x] else 0.5)
