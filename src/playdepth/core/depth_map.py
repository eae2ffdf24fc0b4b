"""Depth for one view, and the cloud and the mesh that follow from it."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry import Camera, Kind, Rig
from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.geometry.surface import MAX_TRIANGLES, Mesh, PointCloud, Steps, lift, triangulate
from playdepth.geometry.thinning import thinned
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

DEFAULT_MIN_CONFIDENCE = 0.5
ASSUMED_FOV = 65.0
"""Degrees across the longer side, as on a phone's main camera."""

_FARTHEST_DISPARITY = 0.5
"""Pixels. Below it, noise alone moves a point most of the way to infinity."""
_KIND_ASSUMPTIONS = {
    Kind.SCALE: "The shape is right, but its unit is unknown: it is not metres.",
    Kind.AFFINE_INVERSE: "Inverse depth is known only up to a scale and a shift. The shift was "
    "assumed, so the shape may be stretched in depth, and its unit is not metres.",
    Kind.AFFINE_LOG: "Log depth is known only up to a scale and a shift. They were assumed, "
    "so the shape may be stretched in depth, and its unit is not metres.",
    Kind.ORDINAL: "Only the order of the depths is known. They were taken as distances, "
    "so the shape is a guess, and its unit is not metres.",
}


class Status(StrEnum):
    """Whether a result can be acted on. Its notes give the cause of anything but `OK`."""

    OK = "ok"
    DEGRADED = "degraded"
    """What is `measured` may be wrong, or much of the view could not be measured."""
    BLIND = "blind"
    """Nothing was seen. An empty cloud then means "unknown", and never "clear"."""


@dataclass(frozen=True, eq=False)
class DepthMap:
    """Depth for one view. Every map is (H, W) and lines up with `image`."""

    image: Image
    """The true left view, rectified if it had to be."""
    depth: Map
    """Larger is farther. NaN is unknown and +inf is sky."""
    kind: Kind
    confidence: Map
    """In [0, 1]."""
    measured: Mask
    """False where a value was filled in."""
    disparity: Map | None = None
    """Pixels; stereo only. NaN only where rectification left no image."""
    occluded: Mask | None = None
    """Seen by the left camera only; stereo only."""
    camera: Camera | None = None
    rig: Rig | None = None
    """The rectified rig that relates `disparity` to `depth`."""
    notes: tuple[Note, ...] = ()
    row_error: float | None = None
    """How far, in pixels, a pair's rows were measured to be out of line."""
    status: Status = Status.OK
    time: float | None = None
    """Its frame's."""
    pose: Matrix | None = None
    """4x4 world-from-camera, for `camera`."""

    def trusted(self, min_confidence: float | None = None) -> Mask:
        """Pixels with a finite depth that is good enough for a cloud.

        By default, stereo leaves out filled and unconfident pixels, and a single image none.
        A `min_confidence` of 0 keeps everything.
        """
        check_min_confidence(min_confidence)
        keep = np.isfinite(self.depth)
        if self.status == Status.BLIND:
            return np.zeros_like(keep)
        if self.camera is not None and self.camera.distorts:  # a lens gives some pixels no ray
            keep &= np.isfinite(self.camera.unproject(self.depth)[..., 2])
        if self.disparity is not None and min_confidence != 0:
            keep &= self.measured & (self.confidence >= (min_confidence or DEFAULT_MIN_CONFIDENCE))
            if self.rig is not None:
                keep &= self.disparity >= _FARTHEST_DISPARITY - self.rig.doffs
        elif min_confidence:
            keep &= self.confidence >= min_confidence
        return keep

    def points(
        self,
        *,
        min_confidence: float | None = None,
        max_range: float | None = None,
        voxel: float | None = None,
    ) -> PointCloud:
        """The `trusted` pixels as a cloud, without those that hang between two surfaces.

        Its `notes` say what was assumed. A `min_confidence` of 0 keeps every pixel with depth.
        `max_range` is the farthest from the camera. `voxel` keeps the mean of each cube that wide.
        """
        keep = self.trusted(min_confidence)
        if min_confidence != 0:
            keep &= ~self._steps().flying()
        return thinned(self._cloud(np.flatnonzero(keep)), max_range, voxel)

    def mesh(
        self, *, min_confidence: float | None = None, max_triangles: int = MAX_TRIANGLES
    ) -> Mesh:
        """The `trusted` pixels as a textured surface, cut at depth edges and without the sky."""
        if max_triangles < 2:
            raise InputError(f"A mesh needs at least 2 triangles, not {max_triangles}.")
        pixels, triangles = triangulate(self.trusted(min_confidence), self._steps(), max_triangles)
        return Mesh(self._cloud(pixels), triangles, self.image)

    def camera_or_guess(self) -> Camera:
        """`camera` where it is known, or else a typical one."""
        height, width = self.depth.shape
        side = max(width, height)
        square = Camera.from_fov(ASSUMED_FOV, side, side)
        return self.camera or replace(
            square, cx=(width - 1) / 2, cy=(height - 1) / 2, width=width, height=height
        )

    def assumptions(self) -> tuple[Note, ...]:
        """What clouds and meshes have to take for granted."""
        notes = []
        if self.camera is None:
            fov = self.camera_or_guess().fov
            text = (
                f"The field of view is unknown, so {fov:.0f} degrees was assumed. Set it with fov."
            )
            notes.append(Note(text, "assumed-fov", fov=fov))
        if self.kind != Kind.METRIC:
            notes.append(Note(_KIND_ASSUMPTIONS[self.kind], "not-metric", kind=str(self.kind)))
        return tuple(notes)

    def _steps(self) -> Steps:
        if self.disparity is not None:
            return Steps.of_disparity(self.disparity)
        with np.errstate(divide="ignore"):
            return Steps.of_inverse_depth(np.reciprocal(self.depth), self.camera_or_guess())

    def cloud_of(self, points: Map, texture: Image, pixels: NDArray[np.intp]) -> PointCloud:
        """Points in this camera's axes, coloured by a texture's `pixels`."""
        colors = texture.reshape(-1, 3).take(pixels, axis=0)
        camera = self.camera_or_guess()
        return PointCloud(points, colors, pixels, self.kind, self.assumptions(), camera)

    def _cloud(self, pixels: NDArray[np.intp]) -> PointCloud:
        return self.cloud_of(lift(self.depth, self.camera_or_guess(), pixels), self.image, pixels)


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence must be from 0 to 1, not {min_confidence}.")
