"""A panorama: x is longitude and y is latitude, both in radians. It has no parameters."""

import numpy as np

from playdepth.geometry.arrays import Matrix

COUNTS = (0,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    x, y, z = rays[..., 0], rays[..., 1], rays[..., 2]
    return np.stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))], axis=-1)


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    longitude, latitude = points[..., 0], points[..., 1]
    level = np.cos(latitude)
    return np.stack([level * np.sin(longitude), np.sin(latitude), level * np.cos(longitude)], -1)
