"""Several matches of one pair, which fail in different places.

The network works on cells of 2x2 pixels. A cell's value is that of its top left pixel.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Image, Map
from playdepth.runtime.kernels import kernel
from playdepth.stereo.levelling import LevelledPair
from playdepth.stereo.matching.cleanup import clean
from playdepth.stereo.matching.cost_volume import find_winners
from playdepth.stereo.matching.costs.census import census_transform
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import MARGIN, padded
from playdepth.stereo.matching.sgm import match_reduced
from playdepth.stereo.matching.winners import STEPS


class Matches(NamedTuple):
    """For a pair of even size: maps of its pixels first, and then maps of its cells."""

    image: Image
    left: Grey
    right: Grey
    """Levelled with the left view."""
    left_bits: NDArray[np.uint32]
    right_bits: NDArray[np.uint32]
    match: Match
    """What `sgm` gives for the levelled pair."""
    unfiltered: Map
    """Its winners before any filter: noisy, but with thin parts intact."""
    from_right: Map
    """The right view's own match, swept from the bottom up, as the left camera would see it."""
    from_right_confidence: Map
    """-1 where no right pixel lands."""
    half: Map
    """The match at half size, which sees further across blank surfaces."""
    half_confidence: Map
    quarter: Map


def gather_matches(pair: LevelledPair, threads: int | None = None) -> Matches:
    """Match a pair from both views, and at three sizes."""
    height, width = pair.left.shape
    lowest, highest = pair.bounds
    views = padded(pair.left), padded(pair.right)
    winners = find_winners(*views, lowest, highest, threads)
    # Turned upside down, the right view is a left view.
    turned = match_reduced(
        cv2.flip(pair.right, -1), cv2.flip(pair.left, -1), pair.bounds, 1, threads
    )
    from_right, from_right_confidence = _seen_from_left(turned.disparity, turned.confidence)
    quarter = match_reduced(pair.left, pair.right, pair.bounds, 4, threads)
    return Matches(
        pair.image,
        pair.left,
        pair.right,
        census_transform(views[0]),
        census_transform(views[1]),
        clean(views[0], winners, lowest, threads),
        np.divide(winners.steps[:, MARGIN : MARGIN + width], STEPS, dtype=np.float32) + lowest,
        from_right,
        from_right_confidence,
        2 * pair.half.disparity,
        pair.half.confidence,
        cv2.resize(4 * quarter.disparity, (width // 2, height // 2)),
    )


@kernel
def _seen_from_left(turned: Map, turned_confidence: Map) -> tuple[Map, Map]:
    """Carry an upside-down right view's match to the left view's cells. The nearest one wins."""
    height, width = turned.shape
    disparity = np.full((height // 2, width // 2), -np.inf, np.float32)
    confidence = np.full_like(disparity, -1)
    for row in range(height // 2):
        y = height - 1 - 2 * row
        for x in range(width):
            value = turned[y, width - 1 - x]
            cell = int(np.floor((x + value) * np.float32(0.5) + np.float32(0.5)))
            if 0 <= cell < width // 2 and value > disparity[row, cell]:
                disparity[row, cell], confidence[row, cell] = (
                    value,
                    turned_confidence[y, width - 1 - x],
                )
        # Gaps are hidden background, which lies to their left, except at the start of a row.
        last = turned[y, width - 1]
        for cell in range(width // 2):
            if confidence[row, cell] < 0:
                disparity[row, cell] = last
            last = disparity[row, cell]
    return disparity, confidence
