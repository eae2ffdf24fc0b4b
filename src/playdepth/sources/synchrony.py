"""Pairing two videos' pictures by their times."""

from collections.abc import Iterator, Sequence

from playdepth.formats.clips import Picture
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

_FILE_TOLERANCE, _LIVE_TOLERANCE = 0.3, 1.0
"""How far apart partners may be, in frames. A live picture's time is when it arrived."""
_LONGEST_CODEC_DELAY = 0.1
_LONGEST_LATE_START = 1.0
"""Seconds. Clocks that begin anywhere, and differ by more than this, are two clocks."""


def in_step(
    lefts: Iterator[Picture], rights: Iterator[Picture], names: Sequence[str], *, live: bool
) -> Iterator[tuple[tuple[Picture, Picture], tuple[Note, ...]]]:
    """Each moment's two pictures, until one video ends. A picture with no partner is skipped."""
    left, right = next(lefts, None), next(rights, None)
    assert left, "a decoder yields a picture or fails"
    assert right
    rate = left.clip.rate
    if abs(rate / right.clip.rate - 1) > 0.01:
        raise InputError(
            f"{names[0]} has {float(rate):g} frames a second, but {names[1]} has "
            f"{float(right.clip.rate):g}. Give two videos that were recorded together."
        )
    offset = 0.0 if live else _clock_offset(left, right)
    tolerance = (_LIVE_TOLERANCE if live else _FILE_TOLERANCE) / float(rate)
    notes = _unequal_lengths(left.clip.length, right.clip.length)
    paired, skipped = False, False
    while left and right:
        lead = right.time - offset - left.time
        if lead > tolerance:
            left, skipped = next(lefts, None), True
        elif lead < -tolerance:
            right, skipped = next(rights, None), True
        else:
            text = "Frames with no partner of the same time in the other video were left out."
            yield (left, right), (*notes, Note(text, "unpaired")) if skipped and not live else notes
            left, right, paired, skipped = next(lefts, None), next(rights, None), True, False
    if not paired:
        raise InputError(
            f"No frame of {names[0]} has a partner of the same time in {names[1]}. "
            "Give two videos that were recorded together, and trim them to one start."
        )


def _clock_offset(left: Picture, right: Picture) -> float:
    """How far the right clock is ahead. It is 0 where one video only lacks its first frames."""
    gap = right.time - left.time
    frames = gap * float(left.clip.rate)
    if abs(gap) < _LONGEST_CODEC_DELAY and abs(frames - round(frames)) > 0.1:
        return gap
    one_origin = left.clip.from_zero and right.clip.from_zero
    return 0.0 if one_origin or abs(gap) < _LONGEST_LATE_START else gap


def _unequal_lengths(left: int | None, right: int | None) -> tuple[Note, ...]:
    if not left or not right or left == right:
        return ()
    text = f"The videos have {left} and {right} frames. They were paired by their times."
    return (Note(text, "unequal-lengths", lengths=[left, right]),)
