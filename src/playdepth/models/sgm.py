"""`sgm`: semi-global matching, the fast stereo model. It needs no weights."""

from playdepth.arrays import Image
from playdepth.errors import InputError
from playdepth.matching.match import Match
from playdepth.matching.search_range import SearchRange
from playdepth.matching.sgm import match_semiglobal
from playdepth.models.stereo import StereoEstimator


class Sgm(StereoEstimator):
    """Searches the pair's own range unless given one. Uses every core unless told otherwise."""

    name = "sgm"

    def __init__(
        self,
        *,
        min_disparity: int | None = None,
        max_disparity: int | None = None,
        threads: int | None = None,
        checks: bool = True,
    ) -> None:
        super().__init__(checks=checks)
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}.")
        self.search = SearchRange(min_disparity, max_disparity)
        self.min_disparity = min_disparity
        self.threads = threads

    def match(self, left: Image, right: Image) -> Match:
        return match_semiglobal(left, right, self.search, threads=self.threads)
