"""Telling obstacles from the ground and from stray matches, for the scan and the grid alike."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map, Mask
from playdepth.navigation.ground import Ground
from playdepth.navigation.returns import Returns
from playdepth.runtime.errors import InputError

HEIGHTS = (0.05, 1.5)
"""An obstacle is what lies between these, in metres above the ground."""
MAX_RANGE = 10.0

_LEAST_RAYS, _LEAST_AREA = 4, 4e-4
"""What must be measured in one place to make an obstacle: rays, and the square metres they hit."""
_GUESS_FACTOR = 4
"""It takes this many times more to doubt a place for what was only guessed there."""


class Classified(NamedTuple):
    points: Map
    """(h, w, 3) in the ground's axes."""
    obstacle: Mask
    """Between the two heights, whether measured or guessed."""
    floor: Mask
    """Measured, and on the ground. A drop is neither."""


def check_limits(heights: tuple[float, float], max_range: float) -> None:
    if not 0 < heights[0] < heights[1]:
        raise InputError(
            f"Obstacles cannot lie between {heights[0]} and {heights[1]} m above the ground. "
            "Give two positive heights, the lower one first."
        )
    if not 0.1 <= max_range < math.inf:
        raise InputError(f"The range is {max_range}. Give 0.1 m or more.")


def classify(returns: Returns, ground: Ground, heights: tuple[float, float]) -> Classified:
    points = ground.level(returns.points)
    above = points[..., 2]
    # An error along its ray lifts a point of the ground by that share of the camera's height.
    lowest = heights[0] + ground.height * returns.noise * returns.points[..., 2]
    obstacle = (above > lowest) & (above < heights[1])
    return Classified(points, obstacle, returns.trusted & (np.abs(above) <= lowest))


def solid_cells(
    cells: tuple[NDArray[np.intp], NDArray[np.intp]],
    shape: tuple[int, int],
    distances: Map,
    returns: Returns,
    *,
    guessed: bool,
) -> Map:
    """A grid of the mean distance of the rays that end in each cell, or +inf where they are few.

    `cells` is each ray's row and column. A cell's eight neighbours count toward it.
    """
    flat = np.ravel_multi_index(cells, shape)

    def total(weights: Map | None) -> Map:
        return np.bincount(flat, weights, math.prod(shape)).reshape(shape).astype(np.float32)

    rays = total(None)
    mean = total(distances) / np.maximum(rays, 1)
    around = cv2.boxFilter(rays, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    around /= _GUESS_FACTOR if guessed else 1
    area = around * (mean / returns.camera.fx) ** 2
    solid = (rays > 0) & (around >= _LEAST_RAYS) & (area >= _LEAST_AREA)
    return np.where(solid, mean, np.float32(np.inf))
