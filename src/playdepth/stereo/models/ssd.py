"""`ssd`: the stereo report's block matcher."""

from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError
from playdepth.stereo.matching.match import Match
from playdepth.stereo.matching.padding import padded, to_grey
from playdepth.stereo.matching.ssd import MAX_WINDOW, match_blocks
from playdepth.stereo.models.matcher import Matcher


class Ssd(Matcher):
    """`window` is the side of the square over which squared differences are summed."""

    name = "ssd"

    def __init__(
        self,
        *,
        window: int = 9,
        min_disparity: int | None = None,
        max_disparity: int | None = None,
        threads: int | None = None,
        checks: bool = True,
    ) -> None:
        super().__init__(
            min_disparity=min_disparity, max_disparity=max_disparity, threads=threads, checks=checks
        )
        if window not in range(1, MAX_WINDOW + 1, 2):
            raise InputError(f"window must be odd, from 1 to {MAX_WINDOW}, not {window}.")
        self.window = int(window)

    def match(self, left: Image, right: Image) -> Match:
        views = to_grey(left), to_grey(right)
        bounds = self.search.of(padded(views[0]), padded(views[1]), self.threads)
        return match_blocks(*views, *bounds, window=self.window, threads=self.threads)
