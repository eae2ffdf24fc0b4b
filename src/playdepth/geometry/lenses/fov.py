"""The field-of-view model. Its one parameter, w, is an angle in radians; 0 is a pinhole.

Devernay and Faugeras, "Straight lines have to be straight", 2001.
"""

import numpy as np

from playdepth.geometry.arrays import Matrix

COUNTS = (1,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    w = parameters[0] or 1e-9
    sine = np.maximum(np.hypot(rays[..., :1], rays[..., 1:2]), 1e-12)
    return rays[..., :2] / sine * np.arctan2(2 * np.tan(w / 2) * sine, rays[..., 2:]) / w


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    w = parameters[0] or 1e-9
    radius = np.maximum(np.hypot(points[..., :1], points[..., 1:]), 1e-12)
    angle = np.where(np.abs(radius * w) < np.pi, radius * w, np.nan)
    sideways = points / radius * np.sin(angle) / (2 * np.tan(w / 2))
    return np.concatenate([sideways, np.cos(angle)], axis=-1)
