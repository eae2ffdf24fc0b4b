"""Semi-global matching from end to end."""

from playdepth.geometry.arrays import Image
from playdepth.stereo.matching.cleanup import clean
from playdepth.stereo.matching.cost import framed, to_grey
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.matching.semiglobal import find_winners


def match_semiglobal(
    left: Image, right: Image, search: SearchRange | None = None, *, threads: int | None = None
) -> Match:
    """Match a rectified pair, over its own signed range unless `search` gives one."""
    views = framed(to_grey(left)), framed(to_grey(right))
    lowest, highest = (search or SearchRange()).of(*views, threads)
    return clean(views[0], find_winners(*views, lowest, highest, threads), lowest, threads)
