"""The plane that the robot stands on.

It is found by RANSAC (Fischler and Bolles 1981) with one more rule, which tells a floor from a
table: nothing is seen beneath it.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from playdepth.geometry.arrays import Map, Matrix
from playdepth.navigation.returns import Returns
from playdepth.runtime.errors import InputError

_CAMERA_UP = np.array([0.0, -1.0, 0.0])
_MOST_TILT = math.radians(60)
"""Between the camera's own up and the ground's. It rules out walls."""
_FLATNESS = 0.01
"""Metres by which a floor may differ from a plane."""
_SURELY_BENEATH = 4.0
"""Tolerances."""
_KERB = 0.2
"""Metres. A step down this small may lead from the robot's pavement to a road."""
_KERB_PENALTY, _DROP_PENALTY = 0.5, 3.0
"""A point beneath a plane outweighs this many on it."""
_FARTHEST = 12.0
_LEAST_SHARE = 0.025
"""Of the view, for a plane to count."""
_POINTS, _HYPOTHESES = 1500, 96


@dataclass(frozen=True, eq=False)
class Ground:
    """A plane in the camera's axes. A point p is `p @ normal + height` metres above it."""

    normal: Matrix
    """(3,) the unit vector that points up."""
    height: float
    """The camera's, in metres."""

    @classmethod
    def from_mounting(cls, height: float, tilt: float = 0.0) -> Self:
        """For a camera `height` metres up, which looks `tilt` degrees below the horizon."""
        if not (0 < height < math.inf and -90 < tilt < 90):
            raise InputError(
                f"A camera {height} m high and tilted {tilt} degrees has no ground. "
                "Give a positive height, and a tilt between -90 and 90."
            )
        angle = math.radians(tilt)
        return cls(np.array([0, -math.cos(angle), -math.sin(angle)]), height)

    @property
    def tilt(self) -> float:
        """Degrees by which the camera looks below the horizon."""
        return math.degrees(math.asin(-self.normal[2]))

    @property
    def roll(self) -> float:
        """Degrees by which the camera's right side hangs lower than its left."""
        return math.degrees(math.atan2(-self.normal[0], -self.normal[1]))

    @property
    def ground_from_camera(self) -> Matrix:
        """4x4, into REP 103's axes (x forward, y left, z up) on the ground under the camera."""
        forward = np.array([0, 0, 1]) - self.normal[2] * self.normal
        forward /= np.linalg.norm(forward)
        transform = np.eye(4)
        transform[:3, :3] = forward, np.cross(self.normal, forward), self.normal
        transform[2, 3] = self.height
        return transform

    def level(self, points: Map) -> Map:
        """(H, W, 3) points from the camera's axes into the ground's."""
        return cv2.transform(points, self.ground_from_camera[:3])


def find_ground(returns: Returns) -> Ground | None:
    """None where too little of a ground is measured."""
    rng = np.random.default_rng(0)
    usable = returns.trusted & (returns.points[..., 2] < _FARTHEST)
    least = _LEAST_SHARE * usable.size
    if np.count_nonzero(usable) < max(least, 3):
        return None
    points = returns.points.reshape(-1, 3)[rng.choice(np.flatnonzero(usable), _POINTS)]
    planes = _hypotheses(returns, usable, rng)
    if not len(planes):
        return None
    scores = _scores(planes, points, returns.noise)
    best = planes[np.argsort(scores)[-4:]]
    best = np.array([_refit(plane, points, returns.noise) for plane in best])
    scores = np.where(_is_upright(best), _scores(best, points, returns.noise), -np.inf)
    if scores.max() * np.count_nonzero(usable) / _POINTS < least:
        return None
    plane = best[scores.argmax()].astype(np.float64)
    height = float(1 / np.linalg.norm(plane))
    return Ground(-plane * height, height)


# Below, a plane is the vector q for which `p @ q` is 1 on it: it points down, and is 1 / height
# long. Inverse depth is linear in q, and stereo's noise is the same at every inverse depth.


def _hypotheses(returns: Returns, usable: np.ndarray, rng: np.random.Generator) -> Map:
    """Upright planes through three points. They lie close together, to share a surface often."""
    height, width = usable.shape
    rows, columns = np.divmod(rng.choice(np.flatnonzero(usable), 12 * _HYPOTHESES), width)
    reach = max(2, max(height, width) // 10)
    offsets = rng.integers(-reach, reach + 1, (2, len(rows), 3))
    y = np.clip(rows[:, None] + offsets[0], 0, height - 1)
    x = np.clip(columns[:, None] + offsets[1], 0, width - 1)
    triples = returns.points[y, x][usable[y, x].all(axis=1)]
    triples = triples[np.abs(np.linalg.det(triples)) > 1e-6]
    planes = np.linalg.solve(triples, np.ones(3, np.float32)).astype(np.float32)
    return planes[_is_upright(planes)][:_HYPOTHESES]


def _is_upright(planes: Map) -> np.ndarray:
    return -planes @ _CAMERA_UP > math.cos(_MOST_TILT) * np.linalg.norm(planes, axis=-1)


def _depths_beneath(planes: Map, points: Map, noise: float) -> Map:
    """(planes, points): how far each point lies beneath each plane, in tolerances."""
    tolerance = _FLATNESS * np.linalg.norm(planes, axis=1, keepdims=True) + noise * points[:, 2]
    return np.divide(planes @ points.T - 1, tolerance, dtype=np.float32)


def _scores(planes: Map, points: Map, noise: float) -> Map:
    beneath = _depths_beneath(planes, points, noise)
    drops = (planes @ points.T - 1) > _KERB * np.linalg.norm(planes, axis=1, keepdims=True)
    surely = beneath > _SURELY_BENEATH
    # What is near the robot is likelier to be what it stands on.
    nearness = 1 / points[:, 2]
    votes = np.maximum(1 - beneath**2, 0) - np.float32(_KERB_PENALTY) * surely
    return votes @ (nearness / nearness.mean()) - _DROP_PENALTY * (surely & drops).sum(axis=1)


def _refit(plane: Map, points: Map, noise: float) -> Map:
    """Least squares in inverse depth, with Tukey's weights, narrowed step by step."""
    rays, inverse = points / points[:, 2:], 1 / points[:, 2]
    for width in (2.0, 1.5, 1.0, 1.0, 0.7, 0.7):
        beneath = _depths_beneath(plane[None], points, noise)[0]
        weighted = rays.T * np.maximum(1 - (beneath / width) ** 2, 0) ** 2
        plane = np.linalg.lstsq(weighted @ rays, weighted @ inverse)[0]
    return plane
