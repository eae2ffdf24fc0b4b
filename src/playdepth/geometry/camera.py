"""One camera's intrinsics."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from playdepth.geometry.arrays import Map, Matrix
from playdepth.geometry.lenses import LENSES
from playdepth.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics in pixels, for images of `width` x `height`: both 0 if a file does not say."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    """The `lens`'s parameters, in the order that its module gives."""
    lens: str = "pinhole"
    """A key of `LENSES`."""
    rotation: Matrix = field(default_factory=lambda: np.eye(3), repr=False)
    """Takes the raw camera's points into this one: not the identity after rectification."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        """Files pad a lens's parameters with zeros, to different lengths."""
        terms = tuple((index, term) for index, term in enumerate(self.distortion) if term)
        return self.fx, self.fy, self.cx, self.cy, self.width, self.height, self.lens, terms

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
        lens: str = "pinhole",
    ) -> Self:
        """From a 3x3 intrinsic matrix, or the 3x4 projection of a rectified view."""
        fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
        return cls(fx, fy, cx, cy, width, height, distortion, lens)

    @property
    def fov(self) -> float:
        """The horizontal field of view in degrees."""
        if self.lens == "pinhole":
            return math.degrees(2 * math.atan(self.width / 2 / self.fx))
        return math.degrees(2 * self.reach((self.width / 2, 0)))

    @property
    def focal(self) -> float:
        """Pixels a radian at the centre. In some lens models, that is far from `fx` and `fy`."""
        step = 1e-7
        x = LENSES[self.lens].project(np.array([[step, 0, 1], [-step, 0, 1]]), self.distortion)
        return (self.fx + self.fy) / 2 * round(float(x[0, 0] - x[1, 0]) / (2 * step), 9)

    def reach(self, offset: tuple[float, float]) -> float:
        """The widest angle off the axis, in radians, within `offset` of the principal point."""
        rays = self.directions(np.linspace((0, 0), offset, 256) + np.array([self.cx, self.cy]))
        return float(np.arccos(np.fmin.reduce(rays[:, 2], initial=1)))

    @property
    def matrix(self) -> Matrix:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    @property
    def distorts(self) -> bool:
        """Whether it is anything but a plain pinhole camera."""
        return self.lens != "pinhole" or any(self.distortion)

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

    def cropped(self, rows: slice, columns: slice) -> Self:
        """The camera of `image[rows, columns]`. The slices have a start and a stop."""
        cx, cy = self.cx - columns.start, self.cy - rows.start
        width, height = columns.stop - columns.start, rows.stop - rows.start
        return replace(self, cx=cx, cy=cy, width=width, height=height)

    def rays(self, height: int, width: int) -> tuple[Map, Map]:
        """x / z for each column of a map, and y / z for each row, leaving out distortion."""
        across = (np.arange(width) - self.cx) / self.fx
        down = (np.arange(height) - self.cy) / self.fy
        return across.astype(np.float32), down.astype(np.float32)

    def directions(self, pixels: Matrix) -> Matrix:
        """(..., 2) pixels (x, y) to (..., 3) unit rays. NaN where the lens forms no image."""
        points = (np.asarray(pixels, np.float64) - (self.cx, self.cy)) / (self.fx, self.fy)
        with np.errstate(all="ignore"):
            rays = LENSES[self.lens].unproject(points, self.distortion)
            return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def pixels(self, points: Matrix) -> Matrix:
        """(..., 3) points or rays to (..., 2) pixels (x, y). NaN where the lens cannot see."""
        with np.errstate(all="ignore"):
            rays = points / np.linalg.norm(points, axis=-1, keepdims=True)
            plane = LENSES[self.lens].project(rays, self.distortion)
        return plane * (self.fx, self.fy) + (self.cx, self.cy)

    def unproject(self, depth: Map) -> Map:
        """(H, W) depth to (H, W, 3) points. Depth is z, but in a panorama it is the distance."""
        if self.distorts:
            rays = self.directions(pixel_grid(*depth.shape)).astype(np.float32)
            if self.lens != "equirectangular":
                rays /= np.where(rays[..., 2:] > 0, rays[..., 2:], np.nan)
        else:
            across, down = self.rays(*depth.shape)
            rays = np.ones((*depth.shape, 3), np.float32)
            rays[..., 0], rays[..., 1] = across, down[:, None]
        with np.errstate(invalid="ignore"):  # sky on the optical axis is 0 * inf
            rays *= depth[..., None]
        return rays

    def project(self, points: Map) -> Map:
        """`pixels` for a map of points."""
        if self.distorts:
            return self.pixels(points.astype(np.float64)).astype(np.float32)
        pixels = points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels.astype(np.float32)


def pixel_grid(height: int, width: int) -> Matrix:
    """(H, W, 2): each pixel's x and y."""
    return np.stack(np.meshgrid(np.arange(float(width)), np.arange(float(height))), axis=-1)


def check_fov(fov: float | None) -> None:
    if fov is not None and not 0 < fov < 180:
        raise InputError(f"The field of view must be between 0 and 180 degrees, not {fov}.")
