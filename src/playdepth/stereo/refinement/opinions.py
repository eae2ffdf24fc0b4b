"""Several matches of one pair, which fail in different places.

The network works on cells of 2x2 pixels. A cell's value is that of its top left pixel.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Image, Map
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.cleanup import clean
from playdepth.stereo.matching.cost import MARGIN, census, framed, to_grey
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.matching.semiglobal import STEPS, find_winners
from playdepth.stereo.refinement.levelling import levelled


class Opinions(NamedTuple):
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


def gather_opinions(
    left: Image, right: Image, search: SearchRange, threads: int | None = None
) -> Opinions:
    """Match a rectified pair in four ways. An odd last row or column is repeated."""
    border = (0, left.shape[0] % 2, 0, left.shape[1] % 2, cv2.BORDER_REPLICATE)
    image = cv2.copyMakeBorder(left, *border)
    greys = to_grey(image), cv2.copyMakeBorder(to_grey(right), *border)
    height, width = greys[0].shape
    frames = framed(greys[0]), framed(greys[1])
    lowest, highest = search.of(*frames, threads)

    def match(first: Grey, second: Grey, shrink: int = 1) -> Match:
        pair = [framed(view if shrink == 1 else _shrunk(view, shrink)) for view in (first, second)]
        low, high = lowest // shrink, -(-highest // shrink)
        return clean(pair[0], find_winners(pair[0], pair[1], low, high, threads), low, threads)

    half = match(*greys, 2)
    greys = greys[0], levelled(*greys, half)
    frames = frames[0], framed(greys[1])
    winners = find_winners(*frames, lowest, highest, threads)
    # Turned upside down, the right view is a left view.
    turned = match(cv2.flip(greys[1], -1), cv2.flip(greys[0], -1))
    from_right, from_right_confidence = _seen_from_left(turned.disparity, turned.confidence)
    quarter = match(*greys, 4)
    return Opinions(
        image,
        *greys,
        census(frames[0]),
        census(frames[1]),
        clean(frames[0], winners, lowest, threads),
        np.divide(winners.steps[:, MARGIN : MARGIN + width], STEPS, dtype=np.float32) + lowest,
        from_right,
        from_right_confidence,
        2 * half.disparity,
        half.confidence,
        cv2.resize(4 * quarter.disparity, (width // 2, height // 2)),
    )


def _shrunk(grey: Grey, factor: int) -> Grey:
    """A smaller view with its faint texture strengthened.

    Averaging reveals detail of less than one grey level on a blank wall, which rounding would lose.
    """
    size = [-(-side // factor) for side in grey.shape[::-1]]
    small = cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    detail = (small - cv2.blur(small, (5, 5))).clip(-3, 3)
    return cv2.addWeighted(small, 1, detail, 3, 0, dtype=cv2.CV_8U)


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
