"""What a model returns."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playdepth.core.depth_map import DepthMap
from playdepth.formats.plots import inverse_depth
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Image, Map
from playdepth.geometry.scaling import depth_from_inverse, fit_depth
from playdepth.navigation.ground import Ground, find_ground
from playdepth.navigation.obstacles import HEIGHTS, MAX_RANGE
from playdepth.navigation.occupancy import RESOLUTION, OccupancyGrid, find_occupancy
from playdepth.navigation.returns import Returns
from playdepth.navigation.scan import Scan, find_scan
from playdepth.results.layers import Layers
from playdepth.results.options import Options
from playdepth.results.saving import files_for, write
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.views.synthesis import Move, Synthesiser

type Pixel = tuple[float, float]
"""(x, y) in `Prediction.image`, from the top left."""


@dataclass(frozen=True, eq=False)
class Prediction(DepthMap):
    """A depth map, with what its user does next: bring it to metres, steer by it, save it."""

    @classmethod
    def from_depth(
        cls, image: Image, depth: NDArray[Any], kind: Kind | str, *, camera: Camera | None = None
    ) -> Self:
        """Another model's (H, W) map, in which larger is farther. No pixel counts as measured."""
        depth = np.asarray(depth, np.float32)
        if depth.shape != image.shape[:2]:
            raise InputError(
                f"The map has shape {depth.shape}, but the image has {image.shape[:2]}. "
                "Give a map of the image's size."
            )
        confidence, measured = np.ones_like(depth), np.zeros(depth.shape, bool)
        return cls(image, depth, Kind(kind), confidence, measured, camera=camera)

    @classmethod
    def from_inverse(
        cls,
        image: Image,
        inverse: NDArray[Any],
        kind: Kind | str = Kind.AFFINE_INVERSE,
        *,
        camera: Camera | None = None,
    ) -> Self:
        """Another model's inverse depth, as MiDaS gives it: larger is nearer, and 0 is sky."""
        inverse = np.asarray(inverse, np.float32)
        known = inverse[np.isfinite(inverse)]
        if kind == Kind.AFFINE_INVERSE and (known < 0).any():
            # The shift is unknown anyway, so take one that leaves every pixel in front.
            inverse = inverse - known.min() + np.ptp(known) / 100
        return cls.from_depth(image, depth_from_inverse(inverse), kind, camera=camera)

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

    def ground(self) -> Ground | None:
        """The plane that the camera stands over, or None if too little of it was measured."""
        return find_ground(Returns.of(self))

    def scan(
        self,
        *,
        heights: tuple[float, float] = HEIGHTS,
        max_range: float = MAX_RANGE,
        ground: Ground | None = None,
    ) -> Scan:
        """The nearest obstacle on each bearing, between two `heights` above the ground.

        The `ground` is found in this frame, unless it is given.
        """
        returns = Returns.of(self)
        ground = ground or find_ground(returns)
        return find_scan(returns, ground, heights=heights, max_range=max_range)

    def occupancy(
        self,
        *,
        heights: tuple[float, float] = HEIGHTS,
        max_range: float = MAX_RANGE,
        resolution: float = RESOLUTION,
        ground: Ground | None = None,
    ) -> OccupancyGrid:
        """The ground ahead in cells of `resolution` metres. The other options are `scan`'s."""
        returns = Returns.of(self)
        ground = ground or find_ground(returns)
        return find_occupancy(
            returns, ground, heights=heights, max_range=max_range, resolution=resolution
        )

    def view(self, *, right: float = 0, down: float = 0, forward: float = 0) -> Image:
        """The image from a camera moved by these distances, with what it uncovers filled in."""
        if not math.isfinite(right + down + forward):
            raise InputError(f"A move must be finite, not ({right}, {down}, {forward}).")
        synthesiser = Synthesiser(self.image, inverse_depth(self.depth), self.camera_or_guess())
        return synthesiser.view(Move(right, down, forward))

    def save(
        self,
        target: str | os.PathLike[str],
        *layers: str,
        stem: str = "result",
        **options: Any,
    ) -> list[Path]:
        """Write files, all of them or none, and return their paths.

        `save("out", "depth.npy", "mesh.glb")` writes `out/<stem>.depth.npy` and so on; with no
        layers, it writes the usual ones. `save("scene.ply")` writes that one file. A named
        16-bit PNG warns of values that it cannot hold, and is refused if that is most of them.
        `options` are named as on the command line: `min_confidence`, `triangles`, `near` and so on.
        """
        of = Layers(self, Options(**options))
        files = files_for(of, Path(target), layers, stem)
        write(of, files)
        return list(files)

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


def _checked_metres(metres: float) -> float:
    if not 0 < metres < math.inf:
        raise InputError(f"A known distance must be a positive number of metres, not {metres}.")
    return metres
