"""The options of every stereo model that searches a range of disparities."""

from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import compile_alongside
from playdepth.runtime.threads import thread_count
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.pipeline import StereoEstimator


class Matcher(StereoEstimator):
    """Searches each pair's own range unless given one, on every core unless told otherwise."""

    later_stages: tuple[str, ...] = ("checks",)
    """Those of `rehearsal.STAGES` that follow its matching."""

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
        spare_cores = thread_count(threads) - 1
        compile_alongside("playdepth.stereo.rehearsal", self.later_stages, spare_cores)
