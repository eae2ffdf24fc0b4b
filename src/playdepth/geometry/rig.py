"""Two cameras, and the conversions between disparity and depth."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from playdepth.arrays import Map, Matrix
from playdepth.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Rig:
    """A stereo camera. Disparity belongs to the left view: d = x_left - x_right."""

    left: Camera
    right: Camera
    right_from_left: Matrix
    """4x4; takes left-camera points into the right camera, so its x translation is -baseline."""
    metric: bool = True
    """Whether the translation is known to be in metres."""

    @classmethod
    def parallel(
        cls, camera: Camera, baseline: float, *, doffs: float = 0.0, metric: bool = True
    ) -> Self:
        """A rectified rig whose right camera is `baseline` to the right of `camera`."""
        right_from_left = np.eye(4)
        right_from_left[0, 3] = -baseline
        return cls(camera, replace(camera, cx=camera.cx + doffs), right_from_left, metric)

    @property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.right_from_left[:3, 3]))

    @property
    def doffs(self) -> float:
        """How far the right principal point lies to the right of the left one, in pixels."""
        return self.right.cx - self.left.cx

    def resized(self, width: int, height: int) -> Self:
        left, right = self.left.resized(width, height), self.right.resized(width, height)
        return replace(self, left=left, right=right)

    def depth(self, disparity: Map) -> Map:
        """z = fx B / (d + doffs) for a rectified rig: +inf at zero, and NaN beyond it."""
        shifted = disparity + np.float32(self.doffs)
        with np.errstate(divide="ignore"):
            depth = np.float32(self.left.fx * self.baseline) / shifted
        depth[shifted < 0] = np.nan
        return depth

    def disparity(self, depth: Map) -> Map:
        """The inverse of `depth`."""
        return np.float32(self.left.fx * self.baseline) / depth - np.float32(self.doffs)
