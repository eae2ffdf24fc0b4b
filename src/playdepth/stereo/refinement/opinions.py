"""The training task's way to `level` and `gather_matches`."""

from playdepth.geometry.arrays import Image
from playdepth.stereo.levelling import level
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.refinement.matches import Matches, gather_matches


def gather_opinions(left: Image, right: Image, search: SearchRange, threads: int) -> Matches:
    return gather_matches(level(left, right, search, threads), threads)
