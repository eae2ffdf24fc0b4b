"""Block matching by the sum of squared differences, in the stereo report's four steps."""

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.runtime.threads import for_each, row_bands
from playdepth.stereo.matching.match import Match

MAX_WINDOW = 181
"""The largest whose sum of squares fits in 31 bits."""
_NO_MATCH = np.iinfo(np.int32).max
Sums = NDArray[np.int32]


def match_blocks(
    left: Grey, right: Grey, lowest: int, highest: int, *, window: int, threads: int | None = None
) -> Match:
    """Whole-pixel disparities. Ties go to the smaller one; windows repeat the images' borders.

    Holes are the pixels whose two views disagree by over a pixel. Confidence is how far the
    winner's sum lies below that of its best rival more than a pixel away.
    """
    radius = window // 2
    padded = [cv2.copyMakeBorder(v, *[radius] * 4, cv2.BORDER_REPLICATE) for v in (left, right)]
    match = Match(*(np.zeros(left.shape, dtype) for dtype in (np.float32, np.float32, bool, bool)))
    for_each(
        lambda band: _match_band(*padded, lowest, highest - lowest + 1, window, *band, *match),
        # Starting a band costs a window's rows, so bands are several windows high.
        row_bands(len(left), max(256, 8 * window)),
        threads,
    )
    return match


@kernel
def _match_band(
    left: Grey,
    right: Grey,
    lowest: int,
    count: int,
    window: int,
    top: int,
    bottom: int,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
) -> None:
    columns = np.zeros((left.shape[1], count), np.int32)
    for y in range(top, top + window - 1):
        _add_costs(left[y], right[y], lowest, 1, columns)
    for y in range(top, bottom):
        # Running sums, down and then along, make the time independent of the window.
        _add_costs(left[y + window - 1], right[y + window - 1], lowest, 1, columns)
        _choose(columns, lowest, window, disparity[y], confidence[y], measured[y], occluded[y])
        _add_costs(left[y], right[y], lowest, -1, columns)
        _fill_nearest(disparity[y], measured[y])


@kernel
def _add_costs(left: Grey, right: Grey, lowest: int, sign: int, columns: Sums) -> None:
    """Step 1: add a row's squared differences to the column sums, or take them away."""
    width, count = columns.shape
    backwards = np.empty(width + count, np.int32)
    for at in range(width + count):
        backwards[at] = right[min(max(width - 1 - at - lowest, 0), width - 1)]
    for x in range(width):
        sums, candidates, own = columns[x], backwards[width - 1 - x :], np.int32(left[x])
        for d in range(count):
            sums[d] += np.int32(sign) * np.int32(own - candidates[d]) ** 2


@kernel
def _choose(
    columns: Sums,
    lowest: int,
    window: int,
    disparity: Map,
    confidence: Map,
    measured: Mask,
    occluded: Mask,
) -> None:
    """Steps 2 and 3: sum each window, and take the winner of each left and each right pixel."""
    width, count = len(disparity), columns.shape[1]
    sums = np.zeros(count, np.int32)
    for x in range(window - 1):
        sums += columns[x]
    # Right pixels run backwards, as in `_add_costs`.
    right_sum, right_winner = np.full(width, _NO_MATCH, np.int32), np.zeros(width, np.int32)
    for x in range(width):
        sums += columns[x + window - 1]
        first, stop = max(x - lowest - width + 1, 0), min(x - lowest + 1, count)
        disparity[x] = lowest + min(first, count - 1)
        if first < stop:
            inside, at = sums[first:stop], width - 1 - x + lowest + first
            _keep_lower(inside, lowest + first, right_sum[at:], right_winner[at:])
            best, winner = _least(inside), 0
            while inside[winner] != best:
                winner += 1
            rival = min(_least(inside[: max(winner - 1, 0)]), _least(inside[winner + 2 :]))
            disparity[x] += winner
            confidence[x] = 1 - best / rival if 0 < rival < _NO_MATCH else 0
        sums -= columns[x]
    for x in range(width):
        at = width - 1 - x + int(disparity[x])
        nearer = right_winner[at] - disparity[x] if 0 <= at < width else np.inf
        measured[x], occluded[x] = abs(nearer) <= 1, nearer > 1
        confidence[x] *= measured[x]


@kernel(inline="always")
def _least(sums: Sums) -> int:
    least = np.int32(_NO_MATCH)
    for d in range(len(sums)):
        least = min(least, sums[d])
    return int(least)


@kernel(inline="always")
def _keep_lower(sums: Sums, first: int, least: Sums, winners: Sums) -> None:
    for d in range(len(sums)):
        winners[d] = np.int32(first + d) if sums[d] < least[d] else winners[d]
        least[d] = min(least[d], sums[d])


@kernel
def _fill_nearest(disparity: Map, measured: Mask) -> None:
    """Step 4: each hole takes the nearest measured value in its row."""
    known = np.flatnonzero(measured)
    nearest = 0
    for x in range(len(disparity) if len(known) else 0):
        if nearest + 1 < len(known) and known[nearest + 1] - x < x - known[nearest]:
            nearest += 1
        disparity[x] = disparity[known[nearest]]
