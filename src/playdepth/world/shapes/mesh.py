"""Triangle meshes, and the few ways that they are made."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Mesh(NamedTuple):
    """Unit shapes fill x and z from -0.5 to 0.5, and y (up) from 0 to 1."""

    points: np.ndarray
    """(triangles, 3 corners, 3)."""
    normals: np.ndarray
    """(triangles, 3 corners, 4): the normal, then a factor on the surface's brightness."""


def normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)


def merge(*meshes: Mesh) -> Mesh:
    return Mesh(*(np.concatenate(arrays) for arrays in zip(*meshes, strict=True)))


def stack(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def sheet(
    points: np.ndarray,
    *,
    closed: bool = False,
    shade: ArrayLike = 1.0,
    keep: np.ndarray | None = None,
) -> Mesh:
    """A smooth surface through a (rows, columns, 3) grid. A repeated row makes a crease.

    `closed` joins the last column to the first, and `keep` marks the quads to make.
    """
    if closed:
        across = np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)
    else:
        across = np.gradient(points, axis=1)
    normals = normalised(np.cross(np.gradient(points, axis=0), across))
    grid = np.dstack([points, normals, np.broadcast_to(shade, points.shape[:2])])
    if closed:
        grid = np.concatenate([grid, grid[:, :1]], axis=1)
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
    quads = quads.reshape(-1, 4, 7) if keep is None else quads[keep]
    corners = np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    corners = corners[np.linalg.norm(_face_normals(corners[..., :3]), axis=1) > 1e-9]
    return Mesh(corners[..., :3], corners[..., 3:])


def faceted(triangles: ArrayLike) -> Mesh:
    """Flat faces."""
    points = np.asarray(triangles, float)
    normals = np.ones((len(points), 3, 4))
    normals[..., :3] = normalised(_face_normals(points))[:, None]
    return Mesh(points, normals)


def wound_outward(mesh: Mesh) -> Mesh:
    """The same mesh, with each triangle's corners anticlockwise about its normals."""
    agreement = np.einsum("ti,tci->t", _face_normals(mesh.points), mesh.normals[..., :3])
    backward = agreement[:, None, None] < 0
    return Mesh(*(np.where(backward, array[:, ::-1], array) for array in mesh))


def _face_normals(points: np.ndarray) -> np.ndarray:
    return np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])


def outline(sides: int, squareness: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """A unit circle's x and z, pushed toward a square as `squareness` rises above 1."""
    angles = (np.arange(sides) + 0.5) * (2 * np.pi / sides)
    x, z = np.cos(angles), np.sin(angles)
    return np.sign(x) * np.abs(x) ** (1 / squareness), np.sign(z) * np.abs(z) ** (1 / squareness)


def lathe(profile: ArrayLike, sides: int = 16, squareness: float = 1.0) -> Mesh:
    """A profile of (diameter, height) points, turned about the y axis."""
    diameter, height = np.asarray(profile, float).T[..., None]
    radius = np.maximum(diameter / 2, 1e-5)
    x, z = outline(sides, squareness)
    return sheet(stack(radius * x, height, radius * z), closed=True)


def tube(path: np.ndarray, radii: ArrayLike, sides: int = 6) -> Mesh:
    """A round pipe along an (N, 3) path."""
    along = normalised(np.gradient(path, axis=0))
    side = normalised(np.cross(along, (0.02, 0.01, 1.0)))
    x, z = outline(sides)
    rings = side[:, None] * x[:, None] + np.cross(along, side)[:, None] * z[:, None]
    return sheet(path[:, None] + rings * np.reshape(radii, (-1, 1, 1)), closed=True)


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The area-weighted mean of the triangles around each vertex."""
    faces = np.repeat(_face_normals(vertices[triangles]), 3, axis=0)
    sums = [np.bincount(triangles.ravel(), axis, len(vertices)) for axis in faces.T]
    return normalised(np.column_stack(sums))


def creased_normals(points: np.ndarray) -> np.ndarray:
    """For (triangles, 3, 3) corners: smooth, except where faces meet at an edge."""
    vertices, triangles = np.unique(points.reshape(-1, 3), axis=0, return_inverse=True)
    triangles = triangles.reshape(-1, 3)
    smooth = vertex_normals(vertices, triangles)[triangles]
    flat = normalised(_face_normals(points))[:, None]
    return np.where(np.sum(smooth * flat, axis=2, keepdims=True) > 0.93, smooth, flat)
