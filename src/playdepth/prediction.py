"""What a model returns."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playdepth.arrays import Image, Map, Mask
from playdepth.errors import InputError
from playdepth.geometry import Camera, Kind, Rig
from playdepth.geometry.scaling import fit_depth
from playdepth.geometry.surface import MAX_TRIANGLES, Mesh, PointCloud, Steps, lift, triangulate
from playdepth.notes import Note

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

Pixel = tuple[float, float]
"""(x, y) in `Prediction.image`, from the top left."""


@dataclass(frozen=True, eq=False)
class Prediction:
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

    def trusted(self, min_confidence: float | None = None) -> Mask:
        """Pixels with a finite depth that is good enough for a cloud.

        By default, stereo leaves out filled and unconfident pixels, and a single image none.
        A `min_confidence` of 0 keeps everything.
        """
        check_min_confidence(min_confidence)
        keep = np.isfinite(self.depth)
        if self.disparity is not None and min_confidence != 0:
            keep &= self.measured & (self.confidence >= (min_confidence or DEFAULT_MIN_CONFIDENCE))
            if self.rig is not None:
                keep &= self.disparity >= _FARTHEST_DISPARITY - self.rig.doffs
        elif min_confidence:
            keep &= self.confidence >= min_confidence
        return keep

    def points(self, *, min_confidence: float | None = None) -> PointCloud:
        """The `trusted` pixels as a cloud, without those that hang between two surfaces.

        Its `notes` say what was assumed. A `min_confidence` of 0 keeps every pixel with depth.
        """
        keep = self.trusted(min_confidence)
        if min_confidence != 0:
            keep &= ~self._steps().flying()
        return self._cloud(np.flatnonzero(keep))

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

    def in_metres(self, known: Mapping[Pixel, float] | NDArray[Any]) -> Self:
        """The same result in metres, from known depths along the camera's axis.

        `known` is `{(x, y): metres}`, or an (H, W) map that is NaN or 0 where nothing is known.
        """
        if isinstance(known, Mapping):
            sparse = np.full(self.depth.shape, np.nan, np.float32)
            for pixel, metres in known.items():
                sparse.flat[self._index(pixel)] = _checked_metres(metres)
        elif (sparse := np.asarray(known, np.float32)).shape != self.depth.shape:
            raise InputError(
                f"The known depth has shape {sparse.shape}, but the image has {self.depth.shape}. "
                "Give a map of the image's size."
            )
        depth, settled = fit_depth(self.depth, self.kind, sparse)
        count = int(np.count_nonzero(sparse > 0))
        return self._rescaled(depth, f"{count} known depth{'s' * (count != 1)}", settled)

    def with_length(self, start: Pixel, end: Pixel, metres: float) -> Self:
        """The same result in metres, given how far apart the points at two pixels really are."""
        pixels = np.array([self._index(start), self._index(end)])
        if not np.isfinite(self.depth.flat[pixels]).all() or pixels[0] == pixels[1]:
            raise InputError(f"{start} and {end} must be two points on solid surfaces, not sky.")
        first, second = self._cloud(pixels).points
        scale = np.float32(_checked_metres(metres) / np.linalg.norm(first - second))
        settled = self.kind in (Kind.METRIC, Kind.SCALE) and self.camera is not None
        return self._rescaled(self.depth * scale, "a known length", settled)

    def save(
        self,
        target: str | os.PathLike[str],
        *layers: str,
        stem: str = "result",
        min_confidence: float | None = None,
    ) -> list[Path]:
        """Write files, all of them or none, and return their paths.

        `save("out", "depth.npy", "mesh.glb")` writes `out/<stem>.depth.npy` and so on; with no
        layers, it writes the usual ones. `save("scene.ply")` writes that one file.
        """
        from playdepth import outputs

        files = outputs.files_for(self, Path(target), layers, stem)
        outputs.write(self, files, min_confidence=min_confidence)
        return list(files)

    def _steps(self) -> Steps:
        if self.disparity is not None:
            return Steps.of_disparity(self.disparity)
        with np.errstate(divide="ignore"):
            return Steps.of_inverse_depth(np.reciprocal(self.depth), self.camera_or_guess())

    def _cloud(self, pixels: NDArray[np.intp]) -> PointCloud:
        points = lift(self.depth, self.camera_or_guess(), pixels)
        colors = self.image.reshape(-1, 3).take(pixels, axis=0)
        return PointCloud(points, colors, pixels, self.kind, self.assumptions())

    def _index(self, pixel: Pixel) -> int:
        height, width = self.depth.shape
        x, y = pixel
        if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
            raise InputError(
                f"The point ({x:g}, {y:g}) is outside the {width}x{height} image. "
                "Give x, then y, in pixels from the top left."
            )
        return round(y) * width + round(x)

    def _rescaled(self, depth: Map, source: str, settled: bool) -> Self:
        text = f"The scale in metres comes from {source}."
        if not settled:
            text += " That fixes the size there, but not the shape: other depths are approximate."
        note = Note(text, "scaled", settled=settled)
        return replace(self, depth=depth, kind=Kind.METRIC, rig=None, notes=(*self.notes, note))


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence must be from 0 to 1, not {min_confidence}.")


def _checked_metres(metres: float) -> float:
    if not 0 < metres < math.inf:
        raise InputError(f"A known distance must be a positive number of metres, not {metres}.")
    return metres
