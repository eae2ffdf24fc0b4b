"""Point clouds and meshes from a depth map, cut where one surface passes in front of another."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playdepth.arrays import Image, Map, Mask
from playdepth.geometry.camera import Camera
from playdepth.geometry.kind import Kind
from playdepth.notes import Note

MAX_TRIANGLES = 500_000

_CACHED_POINTS = 2**15
"""As many as fit in the processor's cache with their temporaries."""
_STEEPEST_SURFACE = 12.0
"""The tangent of the angle, 85 degrees, past which a surface seen edge-on counts as a gap."""


@dataclass(frozen=True, eq=False)
class PointCloud:
    """Coloured points in the camera's axes. NumPy takes it for its (N, 3) `points`."""

    points: NDArray[np.float32]
    colors: NDArray[np.uint8]
    """(N, 3) RGB."""
    pixels: NDArray[np.intp]
    """(N,) the index of each point's pixel in the flattened image."""
    kind: Kind
    notes: tuple[Note, ...] = ()
    """What had to be assumed to place the points."""

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.points, dtype, copy=copy)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles over a cloud's points, anticlockwise as the camera sees them."""

    vertices: PointCloud
    triangles: NDArray[np.uint32]
    """(M, 3)."""
    texture: Image
    """The image that `vertices.pixels` points into."""


class Steps(NamedTuple):
    """Where depth jumps between neighbouring pixels."""

    across: Mask
    """(H, W - 1)."""
    down: Mask
    """(H - 1, W)."""

    @classmethod
    def of_disparity(cls, disparity: Map) -> "Steps":
        """No surface that both cameras see changes by more than a pixel for each pixel."""
        return cls(np.abs(np.diff(disparity, axis=1)) > 1, np.abs(np.diff(disparity, axis=0)) > 1)

    @classmethod
    def of_inverse_depth(cls, inverse: Map, camera: Camera) -> "Steps":
        sample = inverse[::8, ::8]
        sample = sample[sample > 0]
        # Far ground is seen edge-on too, so the limit stops tightening past the typical depth.
        typical = np.median(sample) if sample.size else np.float32(0)
        limit = np.fmax(inverse, typical)
        limit *= np.float32(_STEEPEST_SURFACE / camera.fx)
        across, down = np.diff(inverse, axis=1), np.diff(inverse, axis=0)
        return cls(np.abs(across, out=across) > limit[:, 1:], np.abs(down, out=down) > limit[1:])

    def flying(self) -> Mask:
        """Pixels with a jump on both sides: they hang in the air between two surfaces."""
        flying = np.zeros((self.across.shape[0], self.down.shape[1]), bool)
        flying[:, 1:-1] = self.across[:, :-1] & self.across[:, 1:]
        flying[1:-1] |= self.down[:-1] & self.down[1:]
        return flying


def lift(depth: Map, camera: Camera, pixels: NDArray[np.intp]) -> NDArray[np.float32]:
    """(N, 3) points for some of the pixels, by their index in the flattened image."""
    height, width = depth.shape
    points = np.empty((len(pixels), 3), np.float32)
    rays_x = ((np.arange(width) - camera.cx) / camera.fx).astype(np.float32)
    rays_y = ((np.arange(height) - camera.cy) / camera.fy).astype(np.float32)
    for start in range(0, len(pixels), _CACHED_POINTS):
        some, lifted = (
            pixels[start : start + _CACHED_POINTS],
            points[start : start + _CACHED_POINTS],
        )
        rows = some // width
        lifted[:, 2] = z = depth.take(some)
        lifted[:, 0], lifted[:, 1] = rays_x.take(some - rows * width) * z, rays_y.take(rows) * z
    return points


def triangulate(
    keep: Mask, steps: Steps, max_triangles: int = MAX_TRIANGLES
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The pixels that become vertices, and triangles over them that cross no step.

    The grid is as fine as `max_triangles` allows.
    """
    height, width = keep.shape
    cells = max(1, max_triangles // 2)
    spacing = max(1.0, math.sqrt((height - 1) * (width - 1) / cells))
    across = min(cells, width - 1, max(1, int((width - 1) / spacing)))
    down = min(cells // max(across, 1), height - 1, max(1, int((height - 1) / spacing)))
    if not across or not down:
        return np.empty(0, np.intp), np.empty((0, 3), np.uint32)
    rows = np.linspace(0, height - 1, down + 1).round().astype(np.intp)
    columns = np.linspace(0, width - 1, across + 1).round().astype(np.intp)

    # A step between two corners of a cell crosses one of its sides.
    cut_across = np.logical_or.reduceat(steps.across[rows], columns[:-1], axis=1)
    cut_down = np.logical_or.reduceat(steps.down[:, columns], rows[:-1], axis=0)
    kept = keep[np.ix_(rows, columns)]
    grid = np.arange(kept.size, dtype=np.uint32).reshape(kept.shape)
    diagonal = kept[1:, :-1] & kept[:-1, 1:]
    upper = diagonal & kept[:-1, :-1] & ~cut_across[:-1] & ~cut_down[:, :-1]
    lower = diagonal & kept[1:, 1:] & ~cut_across[1:] & ~cut_down[:, 1:]
    triangles = np.concatenate(
        [
            np.column_stack([grid[:-1, :-1][upper], grid[1:, :-1][upper], grid[:-1, 1:][upper]]),
            np.column_stack([grid[1:, 1:][lower], grid[:-1, 1:][lower], grid[1:, :-1][lower]]),
        ]
    )
    used = np.zeros(kept.size, bool)
    used[triangles] = True
    renumbered = (np.cumsum(used) - 1).astype(np.uint32)
    return (rows[:, None] * width + columns).ravel()[used], renumbered[triangles]
