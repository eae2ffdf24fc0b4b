"""Z-buffers to depth: the one decoder behind capture and every importer."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from playdepth.geometry.arrays import Map


@dataclass(frozen=True)
class ZBuffer:
    """How a perspective projection stores depth as a value from 0 to 1.

    OpenGL, Direct3D and Vulkan all store a linear function of 1 / z, so two planes and a
    direction describe any of them.
    """

    near: float
    far: float = math.inf
    reversed: bool = False
    """Whether the near plane stores 1 and the far plane 0."""

    @classmethod
    def from_coefficients(cls, offset: float, slope: float) -> Self:
        """The buffer that stores `offset + slope / z`."""
        inverse_far, inverse_near = sorted((-offset / slope, (1 - offset) / slope))
        # An "infinite" projection often overshoots a little, which makes `far` negative.
        return cls(1 / inverse_near, 1 / inverse_far if inverse_far else math.inf, slope > 0)

    def depth(self, stored: ArrayLike) -> Map:
        """z in the planes' unit. The far plane is sky (+inf); values outside [0, 1] are NaN."""
        # Only this subtraction needs all of the stored digits.
        nearness = np.asarray(stored if self.reversed else 1 - np.asarray(stored), np.float32)
        inverse = nearness * np.float32(1 / self.near - 1 / self.far)
        inverse += np.float32(1 / self.far)
        with np.errstate(divide="ignore", over="ignore"):
            depth = 1 / inverse
        depth[(nearness == 0) | (inverse <= 0)] = np.inf
        depth[(nearness < 0) | (nearness > 1)] = np.nan
        return depth
