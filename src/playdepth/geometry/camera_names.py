"""Telling the cameras of a calibration apart, where it has more than two."""

import re
from typing import NamedTuple


class CameraName(NamedTuple):
    """What a calibration says about one of its cameras."""

    name: str
    """For `--cameras`."""
    aliases: tuple[str, ...] = ()
    """Other words for it, and for no other: its folder in a dataset, or a part of its topic."""
    monochrome: bool = False

    def is_in(self, path: str) -> bool:
        """Whether a path has a word for it. A bare number could be a frame's, so it is none."""
        words = (word for word in (self.name, *self.aliases) if not word.isdigit())
        return any(re.search(rf"(?i)(?<![a-z]){re.escape(w)}(?![a-z\d])", path) for w in words)


def named_pair(
    labels: set[CameraName], first: str, second: str
) -> tuple[CameraName, CameraName] | None:
    """The cameras of two paths, if each names exactly one that the other does not."""
    in_first, in_second = ({one for one in labels if one.is_in(path)} for path in (first, second))
    match list(in_first - in_second), list(in_second - in_first):
        case [left], [right]:
            return left, right
    return None
