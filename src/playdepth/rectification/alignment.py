"""How a camera's two images become a rectified pair."""

from dataclasses import dataclass
from typing import Self

from playdepth.arrays import Image, Mask
from playdepth.geometry import Rig
from playdepth.notes import Note


@dataclass(frozen=True, eq=False)
class Alignment:
    """Everything between two raw images and the matcher. It can serve any number of frames."""

    size: tuple[int, int]
    """Width and height."""
    rig: Rig | None = None
    """The rectified rig."""
    notes: tuple[Note, ...] = ()
    valid: Mask | None = None

    @classmethod
    def of(cls, rig: Rig | None, width: int, height: int) -> Self:
        if rig is None:
            return cls((width, height))
        rig = rig.fitted(width, height)
        return cls((width, height), rig, rig.notes)

    def apply(self, left: Image, right: Image) -> tuple[Image, Image]:
        return left, right
