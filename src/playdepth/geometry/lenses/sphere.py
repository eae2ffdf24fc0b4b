"""The unit sphere as seen from xi behind its centre, which two lens models share."""

import numpy as np

from playdepth.geometry.arrays import Matrix


def from_behind(rays: Matrix, xi: float) -> Matrix:
    """Points of the sphere, from the viewpoint. One outside the sphere sees only its far side."""
    return np.where(1 + xi * rays[..., 2:] > 0, np.add(rays, (0, 0, xi)), np.nan)


def onto_sphere(rays: Matrix, xi: float) -> Matrix:
    """Where rays from the viewpoint leave the sphere."""
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    cosine = rays[..., 2:]
    length = xi * cosine + np.sqrt(1 - xi**2 * (1 - cosine**2))
    return rays * length - (0, 0, xi)
