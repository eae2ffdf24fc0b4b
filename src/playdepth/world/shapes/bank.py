"""Every mesh that this process has used, in the arrays that the tracer reads.

A shape is built on first use. There are a fixed number of them, so memory is bounded, and each
depends on its arguments alone, so no frame depends on what was rendered before it.
"""

import threading
import zlib
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np

from playdepth.world.render.bvh import CHILDREN, build_hierarchy
from playdepth.world.render.floats import LANES
from playdepth.world.render.tables import BOX
from playdepth.world.shapes.mesh import Mesh, wound_outward


class _Rows:
    """An array that grows at its end. Earlier views of it stay valid."""

    def __init__(self, *shape: int) -> None:
        self.array = np.empty((1 << 14, *shape), np.float32)
        self.count = 0

    def extend(self, rows: np.ndarray) -> None:
        end = self.count + len(rows)
        if end > len(self.array):
            grown = np.empty((4 * end, *self.array.shape[1:]), np.float32)
            grown[: self.count] = self.array[: self.count]
            self.array = grown
        self.array[self.count : end] = rows
        self.count = end


nodes, triangles, corners = _Rows(7, LANES), _Rows(9, LANES), _Rows(3, 4)
bounds = {BOX: (0.0, 0.5, 0.0, 0.5, 0.5, 0.5)}
"""Each shape's centre and half size."""
_lock = threading.Lock()


def add(mesh: Mesh) -> int:
    """Store a mesh, and return its shape number."""
    mesh = wound_outward(mesh)
    low, high = mesh.points.min(axis=1), mesh.points.max(axis=1)
    tree, leaves = build_hierarchy(low, high, LANES)
    edges = mesh.points[leaves]
    edges[:, :, 1:] -= edges[:, :, :1]
    low, high = low.min(axis=0), high.max(axis=0)
    with _lock:
        root = nodes.count
        tree[:, CHILDREN] += np.where(tree[:, CHILDREN] < 0, -triangles.count, root)
        nodes.extend(tree)
        triangles.extend(edges.reshape(-1, LANES, 9).transpose(0, 2, 1))
        corners.extend(mesh.normals[leaves.ravel()])
        bounds[root] = (*(low + high) / 2, *(high - low) / 2)
    return root


def shape(build: Callable[..., Mesh]) -> Callable[..., int]:
    """Turn a function that makes a mesh into one that gives its shape number."""
    return cache(wraps(build)(lambda *arguments: add(build(*arguments))))


def seeded(*key: Any) -> np.random.Generator:
    """The same generator for the same key, in every process."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))
