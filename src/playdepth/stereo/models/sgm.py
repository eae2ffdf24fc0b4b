"""`sgm`: semi-global matching, the fast stereo model. It needs no weights."""

from playdepth.geometry.arrays import Image
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.sgm import match_semiglobal
from playdepth.stereo.models.matcher import Matcher


class Sgm(Matcher):
    name = "sgm"

    def match(self, left: Image, right: Image) -> Match:
        return match_semiglobal(left, right, self.search, threads=self.threads)
