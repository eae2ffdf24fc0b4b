"""A pinhole with radial and tangential distortion.

Brown, "Decentering distortion of lenses", 1966.
The parameters are OpenCV's: k1 k2 p1 p2, then k3, the divisor's k4 k5 k6, the thin prism's
s1 s2 s3 s4, and the sensor's tilts about x and y.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playdepth.geometry.arrays import Matrix

COUNTS = 0, 4, 5, 8, 12, 14

_BLIP = 8
"""Steps of the radial curve."""
_ITERATIONS = 30
_NUDGE, _EXACT = 1e-7, 1e-9


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    depth = np.where(rays[..., 2:] > 0, rays[..., 2:], np.nan)
    return distort(rays[..., :2] / depth, parameters)


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    return np.concatenate([undistort(points, parameters), np.ones_like(points[..., :1])], axis=-1)


def distort(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    if not any(parameters):
        return points
    reach = _radial_curve(parameters)[0][-1]
    x, y = points[..., 0], points[..., 1]
    moved = np.stack(_distorted(x, y, parameters), axis=-1)
    return np.where((np.hypot(x, y) <= reach)[..., None], moved, np.nan)


def undistort(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    """Newton's method, from where the radial terms alone would put each point."""
    if not any(parameters):
        return points
    radii, distorted_radii = _radial_curve(parameters)
    u, v = points[..., 0], points[..., 1]
    radius = np.maximum(np.hypot(u, v), 1e-12)
    scale = np.interp(radius, distorted_radii, radii) / radius
    x, y = u * scale, v * scale
    for _ in range(_ITERATIONS):
        at_u, at_v = _distorted(x, y, parameters)
        off_u, off_v = u - at_u, v - at_v
        missed = np.hypot(off_u, off_v) > _EXACT
        if not missed.any():
            break
        ux, vx = np.subtract(_distorted(x + _NUDGE, y, parameters), (at_u, at_v)) / _NUDGE
        uy, vy = np.subtract(_distorted(x, y + _NUDGE, parameters), (at_u, at_v)) / _NUDGE
        determinant = ux * vy - uy * vx
        x = x + (vy * off_u - uy * off_v) / determinant
        y = y + (ux * off_v - vx * off_u) / determinant
        x = np.where(np.hypot(x, y) <= radii[-1], x, np.nan)
    return np.where((missed | np.isnan(x))[..., None], np.nan, np.stack([x, y], axis=-1))


def _distorted(x: Matrix, y: Matrix, parameters: tuple[float, ...]) -> tuple[Matrix, Matrix]:
    _, _, p1, p2, _, _, _, _, s1, s2, s3, s4, tilt_x, tilt_y = _padded(parameters)
    r2 = x * x + y * y
    radial = _radial_factor(r2, parameters)
    u = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2)
    v = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + r2 * s4)
    if not tilt_x and not tilt_y:
        return u, v
    cos_x, sin_x, cos_y, sin_y = np.cos(tilt_x), np.sin(tilt_x), np.cos(tilt_y), np.sin(tilt_y)
    depth = sin_y * u - cos_y * sin_x * v + cos_y * cos_x
    return cos_x * u / depth, (cos_y * v - sin_x * sin_y * u) / depth


def _radial_factor(r2: Matrix, parameters: tuple[float, ...]) -> Matrix:
    k1, k2, _, _, k3, k4, k5, k6 = _padded(parameters)[:8]
    return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))


@lru_cache
def _radial_curve(parameters: tuple[float, ...]) -> tuple[Matrix, Matrix]:
    """Radii before and after distortion, up to where the polynomial folds back inwards."""
    radii = np.tan(np.linspace(0, np.radians(89.5), 1024))
    distorted = radii * _radial_factor(radii**2, parameters)
    # A fitted divisor may have a root that all but cancels one above. Such a blip is no fold.
    backwards = (np.diff(distorted) <= 0) | (distorted[1:] <= 0)
    folded = np.convolve(backwards, np.ones(_BLIP), "valid") == _BLIP
    stop = int(folded.argmax()) + 1 if folded.any() else len(radii)
    around = sliding_window_view(np.pad(distorted[:stop], _BLIP, "edge"), 2 * _BLIP + 1)
    return radii[:stop], np.median(around, axis=1)


def _padded(parameters: tuple[float, ...]) -> tuple[float, ...]:
    return (*parameters, *[0.0] * (14 - len(parameters)))
