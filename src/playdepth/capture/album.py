"""The frames that a capture has kept, and the count of those that it has not."""

import math
from collections import Counter
from collections.abc import Callable

from playdepth.capture.quality import Drop
from playdepth.datasets import DatasetWriter, open_dataset
from playdepth.datasets.duplicates import SeenFrames, signature
from playdepth.geometry import Kind
from playdepth.sample import Sample

Progress = Callable[[int, int | None], None]


class Full(BaseException):
    """Ends a profile's loop. Like GeneratorExit, it passes through `except Exception`."""


class Album:
    def __init__(
        self,
        writer: DatasetWriter,
        target: int | None,
        *,
        drop_repeats: bool,
        progress: Progress | None,
    ) -> None:
        self.dropped: Counter[Drop] = Counter()
        self.kinds: Counter[Kind] = Counter()
        """Of the frames added in this run."""
        self.was_online = False
        self._writer, self._target, self._progress = writer, target, progress
        self._seen = SeenFrames() if drop_repeats else None
        if self._seen and writer.done and self.remaining > 0:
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
        """Store a sample unless it repeats another, or count why there is none."""
        if isinstance(sample, Sample) and self._seen and self._seen.add("new", signature(sample)):
            sample = Drop.DUPLICATE
        if isinstance(sample, Drop):
            self.dropped[sample] += 1
            return False
        self._writer.append(sample)
        self.kinds[sample.kind] += 1
        if self._progress:
            self._progress(self.count, self._target)
        if self.remaining <= 0:
            raise Full
        return True
