"""Point clouds and meshes from a depth map, cut where one surface passes in front of another."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.geometry.camera import Camera
from playdepth.geometry.kind import Kind
from playdepth.runtime.kernels import kernel
from playdepth.runtime.notes import Note

MAX_TRIANGLES = 500_000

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
    camera: Camera | None = None
    """The one at the origin, known or assumed."""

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

    def normals(self) -> Map:
        """(N, 3) unit normals: the mean of each vertex's triangles, weighted by their area."""
        return _vertex_normals(self.vertices.points, self.triangles)


class Steps(NamedTuple):
    """Where depth jumps between neighbouring pixels."""

    across: Mask
    """(H, W - 1)."""
    down: Mask
    """(H - 1, W)."""

    @classmethod
    def of_disparity(cls, disparity: Map) -> Steps:
        """No surface that both cameras see changes by more than a pixel for each pixel."""
        return cls(*_steps(disparity, np.float32(1), np.float32(0)))

    @classmethod
    def of_inverse_depth(cls, inverse: Map, camera: Camera) -> Steps:
        sample = inverse[::8, ::8]
        sample = sample[sample > 0]
        # Far ground is seen edge-on too, so the limit stops tightening past the typical depth.
        typical = np.median(sample) if sample.size else np.float32(0)
        share = np.float32(_STEEPEST_SURFACE / (camera.focal if camera.distorts else camera.fx))
        return cls(*_steps(inverse, share * np.float32(typical), share))

    def on_grid(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Steps:
        """Whether there is a step anywhere between neighbouring corners of a coarser grid."""
        return Steps(
            np.logical_or.reduceat(self.across[rows], columns[:-1], axis=1),
            np.logical_or.reduceat(self.down.take(columns, axis=1), rows[:-1], axis=0),
        )

    def cells(self) -> Mask:
        """(H - 1, W - 1): the squares between four pixels that have a step on any side."""
        return self.across[:-1] | self.across[1:] | self.down[:, :-1] | self.down[:, 1:]

    def flying(self) -> Mask:
        """Pixels with a jump on both sides: they hang in the air between two surfaces."""
        flying = np.zeros((self.across.shape[0], self.down.shape[1]), bool)
        flying[:, 1:-1] = self.across[:, :-1] & self.across[:, 1:]
        flying[1:-1] |= self.down[:-1] & self.down[1:]
        return flying


@kernel
def _steps(values: Map, least: float, share: float) -> tuple[Mask, Mask]:
    """Where neighbours differ by more than `least`, and by more than a `share` of the second."""
    height, width = values.shape
    across, down = np.empty((height, width - 1), np.bool_), np.empty((height - 1, width), np.bool_)
    for y in range(height):
        _compare(values[y, :-1], values[y, 1:], least, share, across[y])
        if y:
            _compare(values[y - 1], values[y], least, share, down[y - 1])
    return across, down


@kernel
def _compare(first: Map, second: Map, least: float, share: float, jumps: Mask) -> None:
    for x in range(len(jumps)):
        jumps[x] = abs(second[x] - first[x]) > max(least, share * second[x])


def lift(depth: Map, camera: Camera, pixels: NDArray[np.intp]) -> NDArray[np.float32]:
    """(N, 3) points for some of the pixels, by their index in the flattened image."""
    if camera.distorts:
        return camera.unproject(depth).reshape(-1, 3)[pixels]
    flat = np.require(depth, np.float32, ["C", "W"]).ravel()
    return _lift(flat, *camera.rays(*depth.shape), pixels)


@kernel
def _lift(depth: Map, rays_x: Map, rays_y: Map, pixels: NDArray[np.intp]) -> Map:
    points = np.empty((len(pixels), 3), np.float32)
    row = start = 0
    for index, pixel in enumerate(pixels):
        if not start <= pixel < start + len(rays_x):  # dividing for each one would be slow
            row = pixel // len(rays_x)
            start = row * len(rays_x)
        z = depth[pixel]
        _put(points[index], rays_x[pixel - start] * z, rays_y[row] * z, z)
    return points


def triangulate(
    keep: Mask, steps: Steps, max_triangles: int = MAX_TRIANGLES
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The pixels that become vertices, and triangles over them that cross no step."""
    if min(keep.shape) < 2:
        return np.empty(0, np.intp), np.empty((0, 3), np.uint32)
    rows, columns = grid_lines(keep.shape, max_triangles)
    corners, triangles = _join(keep[rows].take(columns, axis=1), *steps.on_grid(rows, columns))
    return (rows[:, None] * keep.shape[1] + columns).take(corners), triangles


def grid_lines(
    shape: tuple[int, ...], max_triangles: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and the columns of the finest grid over a map that `max_triangles` allows."""
    height, width = shape
    cells = max(1, max_triangles // 2)
    spacing = max(1.0, math.sqrt((height - 1) * (width - 1) / cells))
    across = min(cells, width - 1, max(1, int((width - 1) / spacing)))
    down = min(cells // across, height - 1, max(1, int((height - 1) / spacing)))
    rows = np.linspace(0, height - 1, down + 1).round().astype(np.intp)
    return rows, np.linspace(0, width - 1, across + 1).round().astype(np.intp)


@kernel
def _join(
    kept: Mask, cut_across: Mask, cut_down: Mask
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Up to two triangles for each cell of a grid, and the corners that they use."""
    height, width = kept.shape
    triangles = np.empty((2 * (height - 1) * (width - 1), 3), np.uint32)
    used, count = np.zeros(kept.size, np.bool_), 0
    for y in range(height - 1):
        for x in range(width - 1):
            if not (kept[y + 1, x] and kept[y, x + 1]):
                continue
            at = y * width + x
            if kept[y, x] and not (cut_across[y, x] or cut_down[y, x]):
                _put(triangles[count], at, at + width, at + 1)
                count += 1
            if kept[y + 1, x + 1] and not (cut_across[y + 1, x] or cut_down[y, x + 1]):
                _put(triangles[count], at + width + 1, at + 1, at + width)
                count += 1
    indices = triangles.ravel()[: 3 * count]
    for index in indices:
        used[index] = True
    corners, numbers = np.flatnonzero(used), np.empty(kept.size, np.uint32)
    for number, corner in enumerate(corners):
        numbers[corner] = number
    for place, index in enumerate(indices):
        indices[place] = numbers[index]
    return corners, triangles[:count]


@kernel
def _vertex_normals(points: Map, triangles: NDArray[np.uint32]) -> Map:
    sums = np.zeros(points.shape, np.float64)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis, u, v in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            cross = np.float64(points[b, u] - points[a, u]) * (points[c, v] - points[a, v])
            cross -= np.float64(points[b, v] - points[a, v]) * (points[c, u] - points[a, u])
            sums[a, axis] += cross
            sums[b, axis] += cross
            sums[c, axis] += cross
    normals = np.empty(points.shape, np.float32)
    for index in range(len(points)):
        x, y, z = sums[index, 0], sums[index, 1], sums[index, 2]
        length = math.sqrt(x * x + y * y + z * z)
        if not length:
            z, length = -1.0, 1.0
        _put(normals[index], x / length, y / length, z / length)
    return normals


@kernel(inline="always")
def _put(row: np.ndarray, first: float, second: float, third: float) -> None:
    """Assigning a whole row takes Numba seconds longer to compile."""
    row[0], row[1], row[2] = first, second, third
