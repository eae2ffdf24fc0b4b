"""The rectification stage, which remembers a camera from one frame to the next."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from playdepth.core.frame import Frame
from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Mask
from playdepth.runtime.notes import Note
from playdepth.stereo.rectification.alignment import Alignment, align
from playdepth.stereo.rectification.masks import painted_over
from playdepth.stereo.rectification.readings import proven_rig

REPAIR_LIFETIME = 30
"""Frames for which one diagnosis answers a lasting symptom. A new one is too slow for each."""


class RectifiedPair(NamedTuple):
    """Two views whose epipolar lines are their rows, and where they came from."""

    left: Image
    right: Image
    left_mask: Mask | None
    """The pixels that hold a scene. None is all of them."""
    right_mask: Mask | None
    raw: tuple[Image, Image]
    """The frame's images in its own order, painted over outside its masks."""
    frame: Frame
    alignment: Alignment

    @classmethod
    def of(cls, frame: Frame, alignment: Alignment) -> Self:
        assert frame.right is not None
        raw = painted_over(frame.left, frame.left_mask), painted_over(frame.right, frame.right_mask)
        masks = alignment.masks(frame.left_mask, frame.right_mask)
        return cls(*alignment.apply(*raw), *masks, raw, frame, alignment)

    @property
    def names(self) -> str:
        """What messages call the images, after "the"."""
        return f"images {self.frame.name}".strip()


@dataclass(frozen=True)
class Repair:
    """The answer to a frame that failed its check."""

    symptom: str
    """How it failed."""
    alignment: Alignment
    remaining: str | None
    """How it still failed with this alignment, if it did."""
    notes: tuple[Note, ...] = ()
    """What is wrong that no alignment can mend."""


def camera_of(frame: Frame) -> tuple[Rig | None, tuple[int, ...]]:
    """What frames must share for one alignment to serve them."""
    return frame.rig, frame.left.shape[:2]


def calibrated_alignment(frame: Frame) -> Alignment:
    height, width = frame.left.shape[:2]
    return align(proven_rig(frame), width, height)


class Rectifier:
    """Rectifies one camera's frames, by its calibration and by any repair that has proved itself.

    One frame cannot tell a glitch from a bumped camera. So its repair is only proposed, and the
    stream adopts it if the next frame fails in the same way and is mended by it too.
    """

    calibrated: Alignment
    """What the calibration alone says."""
    alignment: Alignment
    """What the next frame gets."""

    def __init__(self) -> None:
        self.started = False
        """Whether a frame has been accepted."""
        self._camera: object = None
        self._repair: Repair | None = None
        self._uses = 0

    def rectify(self, frame: Frame) -> RectifiedPair:
        """A frame of another rig or size starts afresh."""
        if self._camera != camera_of(frame):
            self.calibrated = self.alignment = calibrated_alignment(frame)
            self._camera, self._repair = camera_of(frame), None
        return RectifiedPair.of(frame, self.alignment)

    def propose(self, repair: Repair | None) -> None:
        """Offer a repair to the next frame. None withdraws the offer."""
        self._repair, self._uses = repair, 0

    def proposed(self, symptom: str) -> Repair | None:
        """The last frame's repair, if it was for this symptom and is still fresh."""
        if self._repair and self._repair.symptom == symptom and self._uses < REPAIR_LIFETIME:
            return self._repair
        return None

    def adopt(self, repair: Repair) -> None:
        """Rectify by a repair from now on. It stays on offer for the symptom that it leaves."""
        self.alignment = repair.alignment
        self._repair = replace(repair, symptom=repair.remaining) if repair.remaining else None
        self._uses += 1
