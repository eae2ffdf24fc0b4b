"""The extended unified camera model. Parameters: alpha, beta.

Khomutenko, Garcia and Martinet, "An enhanced unified camera model", 2016.
"""

import numpy as np

from playdepth.geometry.arrays import Matrix

COUNTS = (2,)


def project(rays: Matrix, parameters: tuple[float, ...]) -> Matrix:
    alpha, beta = parameters
    x, y, z = rays[..., :1], rays[..., 1:2], rays[..., 2:]
    distance = np.sqrt(beta * (x * x + y * y) + z * z)
    seen = z > -distance * min(alpha, 1 - alpha) / max(alpha, 1 - alpha)
    return rays[..., :2] / np.where(seen, alpha * distance + (1 - alpha) * z, np.nan)


def unproject(points: Matrix, parameters: tuple[float, ...]) -> Matrix:
    alpha, beta = parameters
    r2 = beta * np.sum(points**2, axis=-1, keepdims=True)
    z = (1 - alpha**2 * r2) / (alpha * np.sqrt(1 - (2 * alpha - 1) * r2) + 1 - alpha)
    return np.concatenate([points, z], axis=-1)
