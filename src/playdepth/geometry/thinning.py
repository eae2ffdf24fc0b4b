"""Fewer points: those within a range, and one for each voxel."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.surface import PointCloud
from playdepth.runtime.errors import InputError


def thinned(cloud: PointCloud, max_range: float | None, voxel: float | None) -> PointCloud:
    check_thinning(max_range, voxel)
    if max_range is not None:
        near = np.flatnonzero(np.einsum("ij,ij->i", cloud.points, cloud.points) <= max_range**2)
        points, colors = cloud.points.take(near, axis=0), cloud.colors.take(near, axis=0)
        cloud = replace(cloud, points=points, colors=colors, pixels=cloud.pixels[near])
    return _centroids(cloud, voxel) if voxel and len(cloud) else cloud


def check_thinning(max_range: float | None, voxel: float | None) -> None:
    for name, value in ("range", max_range), ("voxel size", voxel):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"The {name} is {value}. Give a positive number of metres.")


def _centroids(cloud: PointCloud, voxel: float) -> PointCloud:
    """The mean point and colour of each cube, as in PCL's VoxelGrid, and its first pixel."""
    keys = _voxel_keys(cloud.points, voxel)
    # Neighbouring pixels mostly share a voxel, so only the first of each run needs sorting.
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    _, first_runs, voxel_of_run = np.unique(keys[starts], return_index=True, return_inverse=True)
    voxels = voxel_of_run.repeat(np.diff(starts, append=len(keys)))
    counts = np.bincount(voxels)

    def mean(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.column_stack([np.bincount(voxels, column) / counts for column in values.T])

    return replace(
        cloud,
        points=mean(cloud.points).astype(np.float32),
        colors=mean(cloud.colors).round().astype(np.uint8),
        pixels=cloud.pixels[starts[first_runs]],
    )


def _voxel_keys(points: NDArray[np.float32], voxel: float) -> NDArray[np.int64]:
    """One number for each point, which the points of a voxel share."""
    keys, voxels = np.zeros(len(points), np.int64), 1.0
    for coordinates in points.T:
        cells = np.floor(coordinates / np.float64(voxel))
        cells -= cells.min()
        across = cells.max() + 1
        if not (voxels := voxels * across) < 2**62:
            raise InputError(
                f"Voxels of {voxel:g} m are too small for this cloud. Give larger ones, or a range."
            )
        keys = keys * int(across) + cells.astype(np.int64)
    return keys
