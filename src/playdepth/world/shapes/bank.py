"""Meshes in the arrays that the tracer reads.

A built-in shape is made on first use and kept. There are a fixed number of them, so memory is
bounded, and each depends on its arguments alone, so no frame depends on what came before it.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Self

import numpy as np

from playdepth.world.render.bvh import build_hierarchy
from playdepth.world.render.floats import LANES
from playdepth.world.render.tables import SLOT
from playdepth.world.shapes.mesh import Mesh, wound_outward


@dataclass(frozen=True, eq=False)
class Shape:
    """One mesh's share of `Geometry` and `Surfaces`, numbered from 0."""

    nodes: np.ndarray
    triangles: np.ndarray
    corners: np.ndarray
    coats: np.ndarray
    """Empty for a shape of one material."""
    order: np.ndarray
    """Which of the mesh's triangles each of these is."""
    bounds: np.ndarray
    """The centre and the half size."""

    @classmethod
    def of(cls, mesh: Mesh, coats: np.ndarray | None = None) -> Self:
        """`coats` come from `coat`."""
        points = mesh.points.astype(np.float32, copy=False)
        a, b, c = points[:, 0], points[:, 1], points[:, 2]
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        nodes, leaves = build_hierarchy(low, high, LANES)
        order = leaves.ravel()
        edges = np.hstack([a, b - a, c - a]).take(order, axis=0)
        low, high = low.min(axis=0), high.max(axis=0)
        return cls(
            nodes,
            edges.reshape(-1, LANES, 9).transpose(0, 2, 1).copy(),
            mesh.normals.astype(np.float32, copy=False).take(order, axis=0),
            _rows(SLOT + 1) if coats is None else coats.take(order, axis=0),
            order.astype(np.int32),
            np.concatenate([low + high, high - low]) / 2,
        )

    def corner_and_edges(self, faces: np.ndarray) -> np.ndarray:
        """(faces, 3, 3): each triangle's first corner, and the ways to the other two."""
        return self.triangles[faces // LANES, :, faces % LANES].reshape(-1, 3, 3).astype(float)


def coat(uvs: np.ndarray, slots: np.ndarray | int = 0) -> np.ndarray:
    """From each triangle's (3, 2) texture coordinates, with v down, and its material's number."""
    coats = np.empty((len(uvs), SLOT + 1), np.float32)
    coats[:, :2] = uvs[:, 0]
    coats[:, 2:SLOT] = (uvs[:, 1:] - uvs[:, :1]).reshape(-1, 4)
    coats[:, SLOT] = slots
    return coats


def _rows(*shape: int) -> np.ndarray:
    return np.empty((0, *shape), np.float32)


BOX = Shape(
    *(_rows(7, LANES), _rows(9, LANES), _rows(3, 4), _rows(SLOT + 1), _rows()),
    np.array([0, 0.5, 0, 0.5, 0.5, 0.5]),
)
"""The unit box, which needs no mesh."""


def shape(build: Callable[..., Mesh]) -> Callable[..., Shape]:
    """Turn a function that makes a mesh into one that gives its shape."""
    return cache(wraps(build)(lambda *arguments: Shape.of(wound_outward(build(*arguments)))))


def seeded(*key: Any) -> np.random.Generator:
    """The same generator for the same key, in every process."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))
