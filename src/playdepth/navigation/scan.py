"""The nearest obstacle on each bearing, as a level laser scanner would report it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from playdepth.geometry.arrays import Map, Mask
from playdepth.navigation.ground import Ground
from playdepth.navigation.obstacles import HEIGHTS, MAX_RANGE, check_limits, classify, solid_cells
from playdepth.navigation.returns import Returns

ANGLE_STEP = math.radians(0.5)

_RINGS = 96
_NEAREST = 0.05
_LEAST_SEEN = 0.5
"""Of the rays that aim at the ground, the share that must meet it for a bearing to be clear."""
_SURELY_NEARER = 0.85


@dataclass(frozen=True, eq=False)
class Scan:
    """Measured level with the ground, from the point under the camera."""

    angles: Map
    """(N,) radians in even steps: 0 is straight ahead, and positive is to the left."""
    ranges: Map
    """(N,) metres. NaN is unknown, and +inf is clear as far as `max_range`."""
    max_range: float
    ground: Ground | None


def find_scan(
    returns: Returns,
    ground: Ground | None,
    *,
    heights: tuple[float, float] = HEIGHTS,
    max_range: float = MAX_RANGE,
) -> Scan:
    """With no ground, every bearing is unknown."""
    check_limits(heights, max_range)
    angles = _bearings(returns)
    ranges = np.full(len(angles), np.nan, np.float32)
    if ground is None:
        return Scan(angles, ranges, max_range, None)
    _, obstacle, floor = classify(returns, ground, heights)
    # By each ray's direction, and not its point: a ray that met nothing counts too.
    rays = returns.camera.unproject(np.ones(floor.shape, np.float32))
    forward, left, up = cv2.split(cv2.transform(rays, ground.ground_from_camera[:3, :3]))
    bearing = np.rint((np.arctan2(left, forward) - angles[0]) / ANGLE_STEP)
    in_scan = (bearing >= 0) & (bearing < len(angles))
    level = cv2.magnitude(forward, left)
    distance = level * returns.points[..., 2]
    obstacle &= in_scan & (distance > _NEAREST) & (distance < max_range)

    def nearest(hits: Mask, *, guessed: bool) -> Map:
        """On each bearing, or +inf. The cells of a polar grid deepen with range, as noise does."""
        rings = np.log(distance[hits] / _NEAREST) / math.log(max_range / _NEAREST) * _RINGS
        cells = bearing[hits].astype(np.intp), np.minimum(rings.astype(np.intp), _RINGS - 1)
        solid = solid_cells(cells, (len(angles), _RINGS), distance[hits], returns, guessed=guessed)
        return solid.min(axis=1)

    measured = nearest(obstacle & returns.trusted, guessed=False)
    # A blank wall is not measured, and must not let the scan pass through to what is behind it.
    in_doubt = nearest(obstacle, guessed=True) < _SURELY_NEARER * measured
    aimed = in_scan & (-up * max_range > level * ground.height)
    reach = level[aimed] * ground.height / -up[aimed] / max_range
    ground_seen = _ground_seen(bearing[aimed].astype(np.intp), reach, floor[aimed], len(angles))
    heights_in_view = np.any(ground.height + up / level * max_range > heights[0])
    known = (np.isfinite(measured) | (ground_seen & heights_in_view)) & ~in_doubt
    ranges[known] = measured[known]
    return Scan(angles, ranges, max_range, ground)


def _ground_seen(bearings: np.ndarray, reach: Map, floor: Mask, count: int) -> Mask:
    """The bearings whose ground was measured all the way out, from the rays that aim at it.

    `reach` is where each would meet the ground, as a share of the range. Most rays land close by,
    so the near quarter, the next and the far half are judged apart.
    """
    zones = 3 * bearings + np.digitize(reach, (0.25, 0.5))
    aimed = np.bincount(zones, minlength=3 * count).reshape(count, 3)
    arrived = np.bincount(zones[floor], minlength=3 * count).reshape(count, 3)
    return (arrived >= _LEAST_SEEN * aimed).all(axis=1) & (aimed[:, -1] > 0)


def _bearings(returns: Returns) -> Map:
    """The camera's field of view. They depend on nothing else, so a stream's scans line up."""
    steps = int(math.radians(returns.camera.fov / 2) / ANGLE_STEP)
    return (np.arange(-steps, steps + 1) * ANGLE_STEP).astype(np.float32)
