"""The views that a pair is matched in, where those are not the result's, and the way back.

A result is always an upright pinhole view of the input's size. A vertical rig is matched on its
side, so that its epipolar lines are rows. A wide lens is matched in angles, as in Li, "Binocular
spherical stereo" (2008): a pinhole view that wide would shrink its centre and smear its edges.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.geometry.epipolar import parallel_views
from playdepth.stereo.matching.match import Match
from playdepth.stereo.rectification.warp import covers, lookup

type Views = tuple[Camera, Camera]

_WIDEST = np.radians(72)  # off the axis; a pinhole view needs ever more pixels for each degree
_WIDEST_MATCHED = np.radians(82)  # the right view needs more, to hold the left edge's partners
# How many degrees a view at the raw resolution may cut from each side. With a pinhole model and
# its moderate distortion, that is customary.
_CUSTOMARY_CROP, _SLIGHT_CROP = 10, 3
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])
_SMOOTH = 0.5  # pixels of disparity


def choose_views(rig: Rig) -> tuple[Views, Views]:
    """The result's left and right cameras, and the matcher's."""
    wide = _is_wide(rig.left)
    if not wide and not rig.is_vertical:
        return (views := rig.views), views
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


def _is_wide(camera: Camera) -> bool:
    if not camera.distorts:
        return False
    x, y = camera.width / 2, camera.height / 2
    crop = max(
        camera.reach(side) - np.arctan(max(side) / camera.focal) for side in ((x, 0), (0, y))
    )
    return np.degrees(crop) > (_CUSTOMARY_CROP if camera.lens == "pinhole" else _SLIGHT_CROP)


def _rays(raw: Camera, view: Camera, widest: float) -> Matrix:
    """(N, 3): what a raw camera sees, in a view's axes. Rays beyond `widest` are drawn in to it."""
    x, y = np.meshgrid(np.linspace(0, raw.width - 1, 65), np.linspace(0, raw.height - 1, 65))
    rays = raw.directions(np.column_stack([x.ravel(), y.ravel()])) @ view.rotation.T
    rays = rays[np.isfinite(rays[:, 2])]
    rays[:, 2] = np.maximum(rays[:, 2], np.hypot(rays[:, 0], rays[:, 1]) / np.tan(widest))
    return rays


def _widened(view: Camera, raw: Camera) -> Camera:
    rays = _rays(raw, view, _WIDEST)
    centre = np.array([view.width - 1, view.height - 1]) / 2
    focal = float(np.min(centre / np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0)))
    return replace(view, fx=focal, fy=focal, cx=float(centre[0]), cy=float(centre[1]))


def _on_its_side(view: Camera) -> Camera:
    cx, cy, rotation = view.cy, view.width - 1 - view.cx, _QUARTER_TURN @ view.rotation
    return Camera(view.fy, view.fx, cx, cy, view.height, view.width, rotation=rotation)


def _in_angles(view: Camera, raw: Camera, focal: float) -> Camera:
    """The rows of a pinhole view that the raw camera fills, at `focal` pixels a radian."""
    angles = Camera(focal, focal, 0, 0, 0, 0, lens="cassini", rotation=view.rotation)
    x, y = np.abs(angles.pixels(_rays(raw, view, _WIDEST_MATCHED))).max(axis=0)
    x, y = int(x) + 1, int(min(y, focal * np.arctan(view.height / 2 / view.fy))) + 1
    return replace(angles, cx=x - 0.5, cy=y - 0.5, width=2 * x, height=2 * y)


@dataclass(frozen=True, eq=False)
class Reprojection:
    """Takes what was found in the matcher's left view to the result's."""

    matched: Camera
    shown: Camera

    def __call__(self, image: Image, match: Match) -> tuple[Image, Match]:
        (x, y), inside = self._tables

        def nearest(values: Map | Mask) -> Map:
            values = values.view(np.uint8) if values.dtype == bool else values
            return cv2.remap(values, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

        # Blending across a depth edge would make up a surface.
        disparity, blended = (
            nearest(match.disparity),
            cv2.remap(match.disparity, x, y, cv2.INTER_LINEAR),
        )
        np.copyto(disparity, blended, where=np.abs(blended - disparity) < _SMOOTH)
        if self.matched.lens == "cassini":
            disparity = self._from_angles(disparity)
        disparity[~inside] = np.nan
        known = ~np.isnan(disparity)
        image = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        measured, occluded = (
            nearest(m).view(bool) & known for m in (match.measured, match.occluded)
        )
        return image, Match(disparity, nearest(match.confidence) * known, measured, occluded)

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
        return latitude, np.tan(latitude), self.shown.fx / np.cos(longitude)
