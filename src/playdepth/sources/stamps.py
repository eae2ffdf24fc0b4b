"""Pairing two cameras' images by their stamps, for recordings and live topics alike."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from playdepth.core.stamp import NANOSECONDS, Stamp
from playdepth.runtime.notes import Note

_WIDEST_GAP, _FIRST_GAP = 25_000_000, 4_000_000
"""Nanoseconds between partners: at most, and until the cameras' rate is known."""
_HARMLESS_GAP = 1_000_000


class Stamped[Content](NamedTuple):
    stamp: Stamp
    number: int
    """Its place among its camera's images."""
    content: Content


type Views[Content] = tuple[Stamped[Content], ...]


class Pairer[Content]:
    """Partners have equal stamps or, if `approximate`, ones less than half a frame apart."""

    def __init__(self, *, approximate: bool, queue_size: int = 5) -> None:
        self._approximate = approximate
        self._waiting = [deque[Stamped[Content]](maxlen=queue_size) for _ in range(2)]
        self._stamps = [deque[int](maxlen=9) for _ in range(2)]

    def add(self, side: int, image: Stamped[Content]) -> Views[Content] | None:
        """The pair that this image completes. Older images are then given up."""
        time, others = image.stamp.nanoseconds, self._waiting[1 - side]
        self._stamps[side].append(time)
        gaps = [abs(other.stamp.nanoseconds - time) for other in others]
        if not gaps or min(gaps) > self._tolerance():
            self._waiting[side].append(image)
            return None
        partner = [others.popleft() for _ in range(gaps.index(min(gaps)) + 1)][-1]
        self._waiting[side].clear()
        return (partner, image) if side else (image, partner)

    def side_behind(self) -> int:
        """The camera whose next image is needed first."""
        left, right = self._waiting
        return int(bool(left) and (not right or right[-1].stamp < left[-1].stamp))

    def _tolerance(self) -> float:
        if not self._approximate:
            return 0
        periods = [period for stamps in self._stamps if (period := _period(stamps))]
        return min(_WIDEST_GAP, 0.49 * min(periods)) if periods else _FIRST_GAP


def paired[Content](*cameras: Iterator[Stamped[Content]]) -> Iterator[Views[Content]]:
    """Each moment of a recording from one camera or two, until either ends."""
    if len(cameras) == 1:
        yield from ((image,) for image in cameras[0])
        return
    pairer = Pairer[Content](approximate=True)
    while image := next(cameras[side := pairer.side_behind()], None):
        if pair := pairer.add(side, image):
            yield pair


def timing_notes[Content](views: Views[Content]) -> tuple[Note, ...]:
    gap = abs(views[0].stamp.nanoseconds - views[-1].stamp.nanoseconds)
    text = "The two views' stamps differ. If the cameras do too, moving things get wrong depth."
    return (Note(text, "unsynchronised", seconds=gap / NANOSECONDS),) if gap > _HARMLESS_GAP else ()


def rate_of(stamps: Sequence[Stamp]) -> Fraction | None:
    """Frames a second."""
    period = _period(stamp.nanoseconds for stamp in stamps)
    return Fraction(NANOSECONDS, period).limit_denominator(1001) or None if period else None


def _period(times: Iterable[int]) -> int | None:
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    return median_low(steps) if steps else None
