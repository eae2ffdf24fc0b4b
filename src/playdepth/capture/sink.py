"""The frames that a capture has kept, and the count of those that it has not."""

import math
from collections import Counter
from collections.abc import Callable

from playdepth.capture.quality import Drop, flaw
from playdepth.core.sample import Sample
from playdepth.datasets import DatasetWriter, open_dataset
from playdepth.datasets.duplicates import SeenFrames, signature
from playdepth.geometry import Kind

Progress = Callable[[int, int | None], None]


class CountReached(BaseException):
    """Ends a profile's loop. Like GeneratorExit, it passes through `except Exception`."""


class SampleSink:
    """Checks each sample, stores the good ones, and ends the capture when there are enough."""

    def __init__(
        self,
        writer: DatasetWriter,
        target: int | None,
        *,
        keep_flawed: bool,
        progress: Progress | None,
    ) -> None:
        self.dropped: Counter[Drop] = Counter()
        self.flawed: Counter[Drop] = Counter()
        """Frames that were kept although they would have been dropped."""
        self.kinds: Counter[Kind] = Counter()
        """Of the frames added in this run."""
        self.was_online = False
        self._writer, self._target, self._progress = writer, target, progress
        self._seen, self._keep_flawed = SeenFrames(), keep_flawed
        if writer.done and self.remaining > 0:
            earlier = open_dataset(writer.folder)
            for index in range(len(earlier)):
                self._seen.add("earlier", signature(earlier.read(index, layers={"depth"})))

    @property
    def count(self) -> int:
        return len(self._writer.done)

    @property
    def remaining(self) -> float:
        return math.inf if self._target is None else self._target - self.count

    def offer(self, sample: Sample | Drop) -> bool:
        """Store a sample unless it is flawed, or count why there is none."""
        if isinstance(sample, Sample) and (reason := flaw(sample) or self._repetition(sample)):
            if self._keep_flawed:
                self.flawed[reason] += 1
            else:
                sample = reason
        if isinstance(sample, Drop):
            self.dropped[sample] += 1
            return False
        self._writer.append(sample)
        self.kinds[sample.kind] += 1
        if self._progress:
            self._progress(self.count, self._target)
        if self.remaining <= 0:
            raise CountReached
        return True

    def _repetition(self, sample: Sample) -> Drop | None:
        return Drop.DUPLICATE if self._seen.add("new", signature(sample)) else None
