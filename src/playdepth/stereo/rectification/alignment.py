"""How a camera's two images become a rectified pair."""

from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from playdepth.geometry import Rig
from playdepth.geometry.arrays import Image, Mask, Matrix
from playdepth.geometry.rig import rigid
from playdepth.runtime.notes import Note
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.masks import warped_mask
from playdepth.stereo.rectification.views import Reprojection, choose_views
from playdepth.stereo.rectification.warp import Warp


@dataclass(frozen=True, eq=False)
class Alignment:
    """Everything between two raw images and the matcher. It can serve any number of frames."""

    size: tuple[int, int]
    """Width and height of the views that are matched."""
    rig: Rig | None = None
    """The result's rectified rig."""
    notes: tuple[Note, ...] = ()
    swapped: bool = False
    """Whether the second image is the left view."""
    left_warp: Warp | None = None
    """None where the view is used as it is."""
    right_warp: Warp | None = None
    reprojection: Reprojection | None = None
    """None where the result is in the views that are matched."""
    if_rectified: Alignment | None = None
    """For images that a driver has rectified already, where the calibration says how it would."""
    order_checked: bool = False
    """Whether negative disparities have been explained."""

    def apply(self, first: Image, second: Image) -> tuple[Image, Image]:
        """The rectified left and right views."""
        left, right = (second, first) if self.swapped else (first, second)
        return (
            self.left_warp(left) if self.left_warp else left,
            self.right_warp(right) if self.right_warp else right,
        )

    def points(self, first: Matrix, second: Matrix) -> tuple[Matrix, Matrix]:
        """`apply` for (N, 2) pixels."""
        left, right = (second, first) if self.swapped else (first, second)
        return (
            self.left_warp.points(left) if self.left_warp else left,
            self.right_warp.points(right) if self.right_warp else right,
        )

    def for_result(self, left: Image, match: Match) -> tuple[Image, Match]:
        """The matcher's left view and its maps, as `rig.left` sees them."""
        return self.reprojection(left, match) if self.reprojection else (left, match)

    def masks(self, first: Mask | None, second: Mask | None) -> tuple[Mask | None, Mask | None]:
        """`apply` for the pixels that hold a scene. None is all of them."""
        left, right = (second, first) if self.swapped else (first, second)
        return warped_mask(left, self.left_warp), warped_mask(right, self.right_warp)

    def left_pose(self, first: Matrix | None) -> Matrix | None:
        """World-from-camera of the rectified left view, from that of the first image.

        None if the way from one to the other is unknown, as it is with no calibration.
        """
        if first is None or (not self.swapped and self.left_warp is None):
            return first
        if self.rig is None or (self.swapped and not self.rig.metric):
            return None
        camera = self.rig.right if self.swapped else self.rig.left
        # With a rig, the left view is warped only if both images are raw.
        raw_from_rectified = camera.rotation.T if self.left_warp else np.eye(3)
        to_left_camera = self.rig.right_from_left[:3, 3] * self.swapped
        return first @ rigid(raw_from_rectified, raw_from_rectified @ to_left_camera)

    def then(self, left: Matrix | None, right: Matrix) -> Self:
        """With a homography applied to each rectified view."""
        as_it_is = Warp.identity(*self.size)
        return replace(
            self,
            left_warp=self.left_warp if left is None else (self.left_warp or as_it_is).then(left),
            right_warp=(self.right_warp or as_it_is).then(right),
        )

    def noting(self, note: Note) -> Self:
        """With the note, in place of an earlier one of its kind."""
        return replace(self, notes=(*self._notes_without(note.code), note))

    def exchanged(self) -> Self:
        """For the same cameras' images given in the other order."""
        exchanged = replace(self, swapped=not self.swapped, notes=self._notes_without("swapped"))
        if len(exchanged.notes) < len(self.notes):
            return exchanged
        if exchanged.swapped:
            text = "The views were swapped. The result is for the second image, the true left view."
        else:
            text = (
                "The calibration lists the cameras in the opposite order to the images. Each image "
                "was given its own camera, and the result is for the first."
            )
        return exchanged.noting(Note(text, "swapped"))

    def moves_like(self, other: Self) -> bool:
        """Whether both give the same views."""
        same_warps = self.left_warp is other.left_warp and self.right_warp is other.right_warp
        return same_warps and self.swapped == other.swapped

    def _notes_without(self, code: str) -> tuple[Note, ...]:
        return tuple(note for note in self.notes if note.code != code)


# Maps take longer to build than a pair takes to match, so they live as long as their rig.
_latest: WeakKeyDictionary[Rig, tuple[tuple[int, int], Alignment]] = WeakKeyDictionary()


def align(rig: Rig | None, width: int, height: int) -> Alignment:
    """What the calibration alone says to do with images of this size."""
    size = width, height
    if rig is None:
        return Alignment(size)
    if (known := _latest.get(rig)) and known[0] == size:
        return known[1]
    fitted = rig.fitted(width, height)
    alignment = _by_calibration(fitted)
    if alignment.left_warp is None:
        return alignment
    if ideal := fitted.already_rectified():
        alignment = replace(alignment, if_rectified=_by_calibration(ideal))
    _latest[rig] = size, alignment
    return alignment


def _by_calibration(rig: Rig) -> Alignment:
    raw = rig.swapped() if rig.is_swapped else rig
    if raw.is_rectified:
        return Alignment((raw.left.width, raw.left.height), raw, raw.notes, rig.is_swapped)
    shown, (left, right) = choose_views(raw)
    warps = Warp.between(raw.left, left), Warp.between(raw.right, right)
    reprojection = None if left is shown[0] else Reprojection(left, shown[0])
    size = left.width, left.height
    return Alignment(size, raw.seen_as(shown), raw.notes, rig.is_swapped, *warps, reprojection)
