"""One frame's view of the ground as a grid of free, occupied and unknown cells (Elfes 1989)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map, Mask
from playdepth.navigation.ground import Ground
from playdepth.navigation.obstacles import HEIGHTS, MAX_RANGE, check_limits, classify, solid_cells
from playdepth.navigation.returns import Returns
from playdepth.runtime.errors import InputError

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
"""As in ROS's nav_msgs/OccupancyGrid."""
RESOLUTION = 0.05
_MOST_CELLS_AHEAD = 2000


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    """In the ground's axes: x forward and y to the left, from the point under the camera."""

    cells: NDArray[np.int8]
    """Indexed [y, x], each `UNKNOWN`, `FREE` or `OCCUPIED`."""
    resolution: float
    """A cell's side in metres."""
    origin: tuple[float, float]
    """The x and y of the outer corner of cell [0, 0]."""


def find_occupancy(
    returns: Returns,
    ground: Ground | None,
    *,
    heights: tuple[float, float] = HEIGHTS,
    max_range: float = MAX_RANGE,
    resolution: float = RESOLUTION,
) -> OccupancyGrid:
    """A cell is free only if the ground was measured there, with nothing in the way above it."""
    check_limits(heights, max_range)
    if not max_range / _MOST_CELLS_AHEAD <= resolution <= max_range:
        raise InputError(
            f"Cells of {resolution} m do not suit a range of {max_range:g} m. "
            f"Give a size from {max_range / _MOST_CELLS_AHEAD:g} to {max_range:g}."
        )
    ahead = math.ceil(max_range / resolution)
    cells = np.full((2 * ahead, ahead), UNKNOWN, np.int8)
    grid = OccupancyGrid(cells, resolution, (0.0, -ahead * resolution))
    if ground is None:
        return grid
    points, obstacle, floor = classify(returns, ground, heights)
    forward, left, _ = cv2.split(points)
    distance = cv2.magnitude(forward, left)
    obstacle &= (forward > 0) & (distance < max_range)

    def solid(rays: Mask, *, guessed: bool) -> Mask:
        rows = ((left[rays] - grid.origin[1]) / resolution).astype(np.intp).clip(0, 2 * ahead - 1)
        columns = (forward[rays] / resolution).astype(np.intp).clip(0, ahead - 1)
        shape = 2 * ahead, ahead
        found = solid_cells((rows, columns), shape, distance[rays], returns, guessed=guessed)
        return np.isfinite(found)

    reach = np.where(floor, np.minimum(distance, max_range), np.float32(0))
    cells[_ground_seen(grid, ground, returns, reach) & ~solid(obstacle, guessed=True)] = FREE
    cells[solid(obstacle & returns.trusted, guessed=False)] = OCCUPIED
    return grid


def _ground_seen(grid: OccupancyGrid, ground: Ground, returns: Returns, reach: Map) -> Mask:
    """Looks each cell up in the image, which leaves no holes where rays are sparser than cells.

    `reach` is how far away each ray met the ground, or 0.
    """
    rows, columns = np.indices(grid.cells.shape, np.float32)
    x = (columns + 0.5) * grid.resolution + grid.origin[0]
    y = (rows + 0.5) * grid.resolution + grid.origin[1]
    camera_from_ground = np.linalg.inv(ground.ground_from_camera)
    centres = cv2.transform(np.dstack([x, y, np.zeros_like(x)]), camera_from_ground[:3])
    centres[centres[..., 2] <= 0] = np.nan
    pixels = np.nan_to_num(returns.camera.project(centres), nan=-1).clip(-1, max(reach.shape))
    # A ray vouches for the ground as far as the ray above it, if that met the ground too.
    onward = np.where(reach > 0, cv2.dilate(reach, np.ones((3, 1), np.uint8)), np.float32(0))
    reached = cv2.remap(onward, pixels, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_CONSTANT)
    # The foot of a wall is as low as the ground, and hides the cells behind it.
    return (reached > 0) & (reached > np.hypot(x, y) - grid.resolution)
