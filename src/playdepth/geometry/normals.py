"""Surface normals from depth.

On a plane, 1 / z is a linear function of the pixel position, so its slopes give the normal exactly.
"""

import numpy as np

from playdepth.geometry.arrays import Map
from playdepth.geometry.camera import Camera
from playdepth.runtime.kernels import kernel


def normals_from_depth(depth: Map, camera: Camera) -> Map:
    """(H, W, 3) unit normals in camera axes, facing the camera. NaN at sky and unknown depth."""
    if camera.distorts:
        return _normals_through_lens(depth, camera)
    with np.errstate(divide="ignore"):
        inverse = np.reciprocal(depth, dtype=np.float32)
    inverse[~(inverse > 0) | np.isinf(inverse)] = np.nan
    intrinsics = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
    return _normals(inverse, slopes(inverse), *intrinsics)


def _normals_through_lens(depth: Map, camera: Camera) -> Map:
    """A lens bends lines, so the normal is the cross product of the surface's two tangents."""
    points = camera.unproject(np.where(np.isinf(depth), np.float32(np.nan), depth))
    tangents = np.stack([slopes(points[..., axis]) for axis in range(3)], axis=-1)
    normals = np.cross(tangents[..., 1, :], tangents[..., 0, :])
    with np.errstate(invalid="ignore"):
        return np.asarray(normals / np.linalg.norm(normals, axis=-1, keepdims=True))


def slopes(values: Map) -> Map:
    """(H, W, 2) change per pixel along x and y, each from the side that has no edge or crease."""
    return _slopes(np.pad(values, 2, constant_values=np.nan))


@kernel
def _slope(a: float, b: float, here: float, c: float, d: float) -> float:
    """The slope at the middle of five samples in a row."""
    before, after = here - b, c - here
    bend_before, bend_after = abs(before - (b - a)), abs(d - c - after)
    if np.isnan(before) or np.isnan(after):
        return after if np.isnan(before) else before
    if np.isnan(bend_before) or np.isnan(bend_after):
        bend_before, bend_after = abs(before), abs(after)
    return before if bend_before < bend_after else after


@kernel
def _slopes(v: Map) -> Map:
    out = np.empty((v.shape[0] - 4, v.shape[1] - 4, 2), np.float32)
    for y in range(2, v.shape[0] - 2):
        for x in range(2, v.shape[1] - 2):
            here = v[y, x]
            out[y - 2, x - 2, 0] = _slope(v[y, x - 2], v[y, x - 1], here, v[y, x + 1], v[y, x + 2])
            out[y - 2, x - 2, 1] = _slope(v[y - 2, x], v[y - 1, x], here, v[y + 1, x], v[y + 2, x])
    return out


@kernel
def _normals(inverse: Map, slope: Map, fx: float, fy: float, cx: float, cy: float) -> Map:
    out = np.empty((*inverse.shape, 3), np.float32)
    for y in range(inverse.shape[0]):
        for x in range(inverse.shape[1]):
            along_x, along_y = slope[y, x, 0], slope[y, x, 1]
            nx, ny = fx * along_x, fy * along_y
            nz = inverse[y, x] - (x - cx) * along_x - (y - cy) * along_y
            scale = -1 / np.sqrt(nx * nx + ny * ny + nz * nz)
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = nx * scale, ny * scale, nz * scale
    return out
