"""The views that a pair is matched in, where those are not the result's, and the way back.

A result is always an upright pinhole view of the input's size. A vertical rig is matched on its
side, so that its epipolar lines are rows. A wide lens is matched in angles, as in Li, "Binocular
spherical stereo" (2008): a pinhole view that wide would shrink its centre and smear its edges.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.geometry.epipolar import parallel_views
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.warp import covers, lookup

type Views = tuple[Camera, Camera]

_WIDEST = np.radians(72)  # off the axis; a pinhole view needs ever more pixels for each degree
_WIDEST_MATCHED = np.radians(82)  # the right view needs more, to hold the left edge's partners
# How many degrees the usual view may cut from each side. With a pinhole model and
# its moderate distortion, that is customary.
_CUSTOMARY_CROP, _SLIGHT_CROP = 13, 3
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
_SMOOTH = 0.5  # pixels of disparity


def choose_views(rig: Rig) -> tuple[Views, Views]:
    """The result's left and right cameras, and the matcher's."""
    usual = rig.views
    wide = _is_cropped(rig.left, usual[0])
    if not wide and not rig.is_vertical:
        return usual, usual
    shown = parallel_views(rig.left, rig.right, rig.right_from_left)
    focal = shown[0].fx
    if wide:
        widened = _widened(shown[0], rig.left)
        shown = widened, replace(widened, rotation=shown[1].rotation)
    left, right = map(_on_its_side, shown) if rig.is_vertical else shown
    if wide:
        left = _in_angles(left, rig.left, focal)
        right = replace(left, rotation=right.rotation)
    return shown, (left, right)


def _is_cropped(raw: Camera, view: Camera) -> bool:
    sides = (raw.width / 2, 0), (0, raw.height / 2)
    crop = np.degrees(max(raw.reach(side) - view.reach(side) for side in sides))
    return raw.distorts and crop > (_CUSTOMARY_CROP if raw.lens == "pinhole" else _SLIGHT_CROP)


def _widened(view: Camera, raw: Camera) -> Camera:
    """The centred view that reaches as far as the raw image to its sides and to its corners."""
    x, y = (view.width - 1) / 2, (view.height - 1) / 2
    ends = (x, 0), (0, y), (x, y)
    focal = float(min(np.hypot(*end) / np.tan(min(raw.reach(end), _WIDEST)) for end in ends))
    return replace(view, fx=focal, fy=focal, cx=x, cy=y)


def _on_its_side(view: Camera) -> Camera:
    cx, cy, rotation = view.cy, view.width - 1 - view.cx, _QUARTER_TURN @ view.rotation
    return Camera(view.fy, view.fx, cx, cy, view.height, view.width, rotation=rotation)


def _in_angles(view: Camera, raw: Camera, focal: float) -> Camera:
    """The rows of a pinhole view that the raw camera fills, at `focal` pixels a radian."""
    angles = Camera(focal, focal, 0, 0, 0, 0, lens="cassini", rotation=view.rotation)
    columns, rows = np.linspace(0, raw.width - 1, 65), np.linspace(0, raw.height - 1, 65)
    rays = raw.directions(np.dstack(np.meshgrid(columns, rows))) @ view.rotation.T
    seen = np.nanmax(np.abs(angles.pixels(rays)), axis=(0, 1))
    needed = focal * _WIDEST_MATCHED, focal * np.arctan(view.height / 2 / view.fy)
    x, y = np.ceil(np.minimum(seen, needed)).astype(int).tolist()
    return replace(angles, cx=x - 0.5, cy=y - 0.5, width=2 * x, height=2 * y)


@dataclass(frozen=True, eq=False)
class Reprojection:
    """Takes what was found in the matcher's left view to the result's."""

    matched: Camera
    shown: Camera

    def __call__(self, image: Image, match: Match) -> tuple[Image, Match]:
        (x, y), inside = self._tables

        def resampled(values: NDArray[Any], how: int = cv2.INTER_NEAREST) -> NDArray[Any]:
            return cv2.remap(values, x, y, how, borderMode=cv2.BORDER_REPLICATE)

        disparity = resampled(match.disparity)
        blended = resampled(match.disparity, cv2.INTER_LINEAR)
        # Blending across a depth edge would make up a surface.
        np.copyto(disparity, blended, where=np.abs(blended - disparity) < _SMOOTH)
        if self.matched.lens == "cassini":
            disparity = self._from_angles(disparity)
        disparity[~inside] = np.nan
        known = ~np.isnan(disparity)
        confidence = resampled(match.confidence) * known
        measured = resampled(match.measured.view(np.uint8)).view(bool) & known
        occluded = resampled(match.occluded.view(np.uint8)).view(bool) & known
        return resampled(image, cv2.INTER_LINEAR), Match(disparity, confidence, measured, occluded)

    def _from_angles(self, disparity: Map) -> Map:
        """A point's x in the pinhole view is f tan(latitude) / cos(longitude), in both cameras."""
        latitude, tangent, scale = self._angles
        partner = np.maximum(latitude - disparity / np.float32(self.matched.fx), -1.57)
        return scale * (tangent - np.tan(partner))

    @cached_property
    def _tables(self) -> tuple[tuple[Map, Map], Mask]:
        x, y = lookup(self.shown, self.matched, self.matched.rotation @ self.shown.rotation.T)
        return (x, y), covers(self.matched, x, y)

    @cached_property
    def _angles(self) -> tuple[Map, Map, Map]:
        (x, y), view = self._tables[0], self.matched
        latitude, longitude = (x - view.cx) / view.fx, (y - view.cy) / view.fy
        return latitude, np.tan(latitude), (self.shown.fx / np.cos(longitude)).astype(np.float32)
