"""`sgm`: semi-global matching, the fast stereo model. It needs no weights."""

from playdepth.arrays import Image
from playdepth.matching.match import Match
from playdepth.matching.sgm import match_semiglobal
from playdepth.models.matcher import Matcher


class Sgm(Matcher):
    name = "sgm"

    def match(self, left: Image, right: Image) -> Match:
        return match_semiglobal(left, right, self.search, threads=self.threads)
