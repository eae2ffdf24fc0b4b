"""Semi-global matching from end to end.

`search_range` bounds the disparities. `cost_volume` takes each row through `costs`, `aggregation`
and `winners`. `cleanup` makes the result dense, with `filters` and `confidence`.
"""

import cv2
import numpy as np

from playdepth.geometry.arrays import Grey, Image
from playdepth.stereo.matching.cleanup import clean
from playdepth.stereo.matching.cost_volume import find_winners
from playdepth.stereo.matching.costs import CENSUS, Cost
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import padded, to_grey
from playdepth.stereo.matching.search_range import SearchRange


def match_semiglobal(
    left: Image,
    right: Image,
    search: SearchRange | None = None,
    *,
    cost: Cost = CENSUS,
    threads: int | None = None,
) -> Match:
    """Match a rectified pair, over its own signed range unless `search` gives one."""
    views = padded(to_grey(left)), padded(to_grey(right))
    lowest, highest = (search or SearchRange()).of(*views, threads)
    winners = find_winners(*views, lowest, highest, threads, cost)
    return clean(views[0], winners, lowest, threads)


def match_reduced(
    left: Grey, right: Grey, bounds: tuple[int, int], factor: int, threads: int | None = None
) -> Match:
    """Match a pair at 1 / `factor` of its size. `bounds` are for the full size."""
    views = [padded(view if factor == 1 else _shrunk(view, factor)) for view in (left, right)]
    lowest, highest = bounds[0] // factor, -(-bounds[1] // factor)
    winners = find_winners(views[0], views[1], lowest, highest, threads)
    return clean(views[0], winners, lowest, threads)


def _shrunk(grey: Grey, factor: int) -> Grey:
    """A smaller view with its faint texture strengthened.

    Averaging reveals detail of less than one grey level on a blank wall, which rounding would lose.
    """
    size = [-(-side // factor) for side in grey.shape[::-1]]
    small = cv2.resize(grey.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    detail = (small - cv2.blur(small, (5, 5))).clip(-3, 3)
    return cv2.addWeighted(small, 1, detail, 3, 0, dtype=cv2.CV_8U)
