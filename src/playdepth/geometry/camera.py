"""One camera's intrinsics."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from playdepth.geometry.arrays import Map, Matrix
from playdepth.runtime.errors import InputError

Lens = Literal["pinhole", "fisheye"]


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, for images of `width` x `height`: both 0 if a file does not say."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    """Coefficients in OpenCV's order for the `lens`."""
    lens: Lens = "pinhole"
    rotation: Matrix = field(default_factory=lambda: np.eye(3), compare=False, repr=False)
    """Takes the raw camera's points into this one: not the identity after rectification."""

    @classmethod
    def from_fov(cls, fov: float, width: int, height: int) -> Self:
        """A centred pinhole camera with a horizontal field of view of `fov` degrees."""
        check_fov(fov)
        focal = width / 2 / math.tan(math.radians(fov) / 2)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @classmethod
    def from_matrix(
        cls,
        matrix: Matrix,
        width: int,
        height: int,
        distortion: tuple[float, ...] = (),
        lens: Lens = "pinhole",
    ) -> Self:
        """From a 3x3 intrinsic matrix, or the 3x4 projection of a rectified view."""
        fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
        return cls(fx, fy, cx, cy, width, height, distortion, lens)

    @property
    def fov(self) -> float:
        """The horizontal field of view in degrees."""
        return math.degrees(2 * math.atan(self.width / 2 / self.fx))

    @property
    def matrix(self) -> Matrix:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    @property
    def distorts(self) -> bool:
        return self.lens == "fisheye" or any(self.distortion)

    def has_shape_of(self, width: int, height: int) -> bool:
        """Whether one factor, and rounding to whole pixels, turns this size into the other."""
        slack = max(width + height, self.width + self.height)
        return abs(width * self.height - height * self.width) < slack

    def resized(self, width: int, height: int) -> Self:
        """The camera of the same image resampled to another size."""
        sx, sy = width / self.width, height / self.height
        cx, cy = sx * (self.cx + 0.5) - 0.5, sy * (self.cy + 0.5) - 0.5
        return replace(
            self, fx=sx * self.fx, fy=sy * self.fy, cx=cx, cy=cy, width=width, height=height
        )

    def rays(self, height: int, width: int) -> tuple[Map, Map]:
        """x / z for each column of a map, and y / z for each row."""
        across = (np.arange(width) - self.cx) / self.fx
        down = (np.arange(height) - self.cy) / self.fy
        return across.astype(np.float32), down.astype(np.float32)

    def unproject(self, depth: Map) -> Map:
        """(H, W) depth along z to (H, W, 3) points. The image must be free of distortion."""
        across, down = self.rays(*depth.shape)
        rays = np.ones((*depth.shape, 3), np.float32)
        rays[..., 0], rays[..., 1] = across, down[:, None]
        with np.errstate(invalid="ignore"):  # sky on the optical axis is 0 * inf
            rays *= depth[..., None]
        return rays

    def project(self, points: Map) -> Map:
        """(..., 3) points to (..., 2) pixels (x, y) of the distortion-free image."""
        pixels = points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels.astype(np.float32)


def check_fov(fov: float | None) -> None:
    if fov is not None and not 0 < fov < 180:
        raise InputError(f"The field of view must be between 0 and 180 degrees, not {fov}.")
