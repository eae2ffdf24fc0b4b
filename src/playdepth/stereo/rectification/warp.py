"""From one raw image to its rectified view."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map, Mask, Matrix
from playdepth.geometry.camera import pixel_grid

_OUTSIDE = -9.0


@dataclass(frozen=True, eq=False)
class Warp:
    """Removes a camera's distortion and turns it, in one resampling."""

    raw: Camera
    view: Camera
    turn: Matrix
    """3x3; takes the raw camera's rays to the view's. After a repair it is not quite a rotation."""

    @classmethod
    def between(cls, raw: Camera, view: Camera) -> Self:
        return cls(raw, view, view.rotation)

    @classmethod
    def identity(cls, width: int, height: int) -> Self:
        camera = Camera(1, 1, 0, 0, width, height)
        return cls(camera, camera, np.eye(3))

    def then(self, homography: Matrix) -> Self:
        """With a homography of `flat_points` applied."""
        matrix = self.view.matrix
        return replace(self, turn=np.linalg.solve(matrix, homography @ matrix) @ self.turn)

    def __call__(self, image: Image) -> Image:
        # Repeating the edge gives the matcher no false contour. `valid` marks those pixels.
        maps = self._tables[0]
        warped = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(warped, np.uint8)

    def points(self, pixels: Matrix) -> Matrix:
        """Where (N, 2) raw pixels land."""
        return self.view.pixels(self.raw.directions(pixels) @ self.turn.T)

    def flat_points(self, pixels: Matrix) -> Matrix:
        """Where they would land if the view were a pinhole's, as all but a wide lens's is."""
        return replace(self, view=replace(self.view, lens="pinhole")).points(pixels)

    @property
    def valid(self) -> Mask:
        """The pixels of the new view that the raw image covers."""
        return self._tables[1]

    @cached_property
    def _tables(self) -> tuple[tuple[Any, Any], Mask]:
        """OpenCV's fixed-point maps, which it applies twice as fast as exact ones, and `valid`."""
        raw, view = self.raw, self.view
        if raw.lens == view.lens == "pinhole":  # ten times as fast as the general way
            lens, size = (raw.matrix, coefficients(raw)), (view.width, view.height)
            x, y = cv2.initUndistortRectifyMap(
                *lens, view.matrix @ self.turn, np.eye(3), size, cv2.CV_32FC1
            )
            valid = covers(raw, x, y) & _is_unfolded(x, y, self.turn)
        else:
            x, y = lookup(view, raw, np.linalg.inv(self.turn))
            valid = covers(raw, x, y)
        return cv2.convertMaps(x, y, cv2.CV_16SC2), valid


def lookup(view: Camera, source: Camera, source_from_view: Matrix) -> tuple[Map, Map]:
    """For each pixel of a view, the x and y of the same ray in a camera at the same place."""
    rays = view.directions(pixel_grid(view.height, view.width)) @ source_from_view.T
    pixels = np.nan_to_num(source.pixels(rays), nan=_OUTSIDE).clip(_OUTSIDE, 2**15 - 1)
    return pixels[..., 0].astype(np.float32), pixels[..., 1].astype(np.float32)


def covers(camera: Camera, x: Map, y: Map) -> Mask:
    return (x >= -0.5) & (x <= camera.width - 0.5) & (y >= -0.5) & (y <= camera.height - 0.5)


def _is_unfolded(x: Map, y: Map, turn: Matrix) -> Mask:
    """Past the part of the image that it was fitted on, a lens polynomial folds back inwards."""
    # The raw image's coordinates along the view's own axes, which a quarter turn exchanges.
    (xx, xy), (yx, yy) = np.rint(turn[:2, :2] / np.abs(turn[:2, :2]).max()).astype(np.float32)
    across, down = xx * x + xy * y, yx * x + yy * y
    unfolded = np.ones(x.shape, bool)
    unfolded[:, 1:] &= across[:, 1:] > across[:, :-1]
    unfolded[1:] &= down[1:] > down[:-1]
    return unfolded


def coefficients(camera: Camera) -> Matrix:
    """A pinhole's or a fisheye's parameters, for OpenCV."""
    return np.array(camera.distortion or (0, 0, 0, 0), np.float64)


def undistort(camera: Camera, pixels: Matrix) -> Matrix:
    """(N, 2) pixels to the x and y of their rays at z = 1."""
    rays = camera.directions(pixels)
    return rays[:, :2] / rays[:, 2:]


def transform(homography: Matrix, points: Matrix) -> Matrix:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[:, :2] / moved[:, 2:]
