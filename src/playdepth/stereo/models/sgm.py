"""`sgm`: semi-global matching, the fast stereo model. It needs no weights."""

from playdepth.geometry.arrays import Image
from playdepth.stereo.matching.costs import Cost
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.sgm import match_semiglobal
from playdepth.stereo.models.matcher import Matcher


class Sgm(Matcher):
    """`cost` names one of `matching.costs.COSTS`."""

    name = "sgm"

    def __init__(
        self,
        *,
        cost: str = "census",
        min_disparity: int | None = None,
        max_disparity: int | None = None,
        threads: int | None = None,
        checks: bool = True,
    ) -> None:
        super().__init__(
            min_disparity=min_disparity, max_disparity=max_disparity, threads=threads, checks=checks
        )
        self.cost = Cost(cost)

    def match(self, left: Image, right: Image) -> Match:
        return match_semiglobal(left, right, self.search, cost=self.cost, threads=self.threads)
