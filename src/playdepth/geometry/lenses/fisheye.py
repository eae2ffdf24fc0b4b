"""The radius as a polynomial of the angle off the axis. Also called equidistant, or KB4.

Kannala and Brandt, "A generic camera model and calibration method for conventional, wide-angle,
and fish-eye lenses", 2006. The parameters are k1 k2 k3 k4, as in `cv2.fisheye`.
"""

import numpy as np
from numpy.polynomial import Polynomial

from playdepth.geometry.arrays import Matrix

COUNTS = (4,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    radius_at, angles = _curve(parameters)
    sine = np.maximum(np.hypot(rays[..., :1], rays[..., 1:2]), 1e-12)
    angle = np.arctan2(sine, rays[..., 2:])
    return rays[..., :2] / sine * np.where(angle <= angles[-1], radius_at(angle), np.nan)


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    radius_at, angles = _curve(parameters)
    radius = np.maximum(np.hypot(points[..., :1], points[..., 1:]), 1e-12)
    angle = np.interp(radius, radius_at(angles), angles, right=np.nan)
    for _ in range(3):  # Newton's method
        angle -= (radius_at(angle) - radius) / radius_at.deriv()(angle)
    return np.concatenate([points / radius * np.sin(angle), np.cos(angle)], axis=-1)


def _curve(parameters: tuple[float, ...]) -> tuple[Polynomial, Matrix]:
    """The polynomial, and angles up to where it folds back inwards."""
    k1, k2, k3, k4 = parameters or (0, 0, 0, 0)
    radius_at = Polynomial([0, 1, 0, k1, 0, k2, 0, k3, 0, k4])
    angles = np.linspace(0, np.pi, 2048)
    return radius_at, angles[np.logical_and.accumulate(radius_at.deriv()(angles) > 0)]
