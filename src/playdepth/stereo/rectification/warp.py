"""From one raw image to its rectified view."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Image, Mask, Matrix
from playdepth.geometry.rig import rotation_matrix

_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)


@dataclass(frozen=True, eq=False)
class Warp:
    """Removes a camera's distortion and applies a homography, in one resampling."""

    raw: Camera
    projection: Matrix
    """3x3; takes the raw camera's rays to pixels of the new view."""

    @classmethod
    def between(cls, raw: Camera, rectified: Camera) -> Self:
        return cls(raw, rectified.matrix @ rectified.rotation)

    @classmethod
    def identity(cls, width: int, height: int) -> Self:
        return cls(Camera(1, 1, 0, 0, width, height), np.eye(3))

    def then(self, homography: Matrix) -> Self:
        return replace(self, projection=homography @ self.projection)

    def __call__(self, image: Image) -> Image:
        # Repeating the edge gives the matcher no false contour. `valid` marks those pixels.
        maps = self._tables[0]
        warped = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(warped, np.uint8)

    def points(self, pixels: Matrix) -> Matrix:
        """Where (N, 2) raw pixels land."""
        return transform(self.projection, undistort(self.raw, pixels))

    @property
    def valid(self) -> Mask:
        """The pixels of the new view that the raw image covers."""
        return self._tables[1]

    @cached_property
    def _tables(self) -> tuple[tuple[Any, Any], Mask]:
        """OpenCV's fixed-point maps, which it applies twice as fast as exact ones, and `valid`."""
        raw = self.raw
        model = cv2.fisheye if raw.lens == "fisheye" else cv2
        size = raw.width, raw.height
        x, y = model.initUndistortRectifyMap(
            raw.matrix, coefficients(raw), self.projection, np.eye(3), size, cv2.CV_32FC1
        )
        valid = (x >= -0.5) & (x <= raw.width - 0.5) & (y >= -0.5) & (y <= raw.height - 0.5)
        # Past the part of the image that it was fitted on, a lens polynomial folds back inwards.
        valid[:, 1:] &= x[:, 1:] > x[:, :-1]
        valid[1:] &= y[1:] > y[:-1]
        return cv2.convertMaps(x, y, cv2.CV_16SC2), valid


def coefficients(camera: Camera) -> Matrix:
    return np.array(camera.distortion or (0, 0, 0, 0), np.float64)


def undistort(camera: Camera, pixels: Matrix) -> Matrix:
    """(N, 2) pixels to the x and y of their rays at z = 1."""
    arguments = pixels.reshape(-1, 1, 2).astype(np.float64), camera.matrix, coefficients(camera)
    if camera.lens == "fisheye":
        rays = cv2.fisheye.undistortPoints(*arguments)
    else:
        rays = cv2.undistortPoints(*arguments, criteria=_UNTIL_EXACT)
    return np.asarray(rays, np.float64).reshape(-1, 2)


def transform(homography: Matrix, points: Matrix) -> Matrix:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[:, :2] / moved[:, 2:]


def rectified_cameras(rig: Rig) -> tuple[Camera, Camera]:
    """Two parallel views whose rows agree: the calibration's own, if it has ones that fit."""
    if rig.rectified_cameras and _are_parallel(rig, *rig.rectified_cameras):
        return rig.rectified_cameras
    # Each camera turns half way to the other, then both turn until the baseline is their x axis.
    half_turn = rotation_matrix(np.asarray(cv2.Rodrigues(rig.right_from_left[:3, :3])[0]) / 2)
    x_axis = half_turn.T @ rig.right_from_left[:3, 3] / rig.baseline
    x_axis *= np.sign(x_axis[0])
    y_axis = np.cross((0, 0, 1), x_axis)
    y_axis /= np.linalg.norm(y_axis)
    level = np.array([x_axis, y_axis, np.cross(x_axis, y_axis)])
    rotations = level @ half_turn, level @ half_turn.T

    # The views keep the raw images' resolution and what lies at their centre.
    width, height = rig.left.width, rig.left.height
    focal = (rig.left.fx + rig.left.fy + rig.right.fx + rig.right.fy) / 4
    centre = np.array([[width - 1, height - 1]]) / 2
    rays = [
        transform(rotation, undistort(camera, centre))
        for camera, rotation in zip((rig.left, rig.right), rotations, strict=True)
    ]
    cx, cy = (centre - focal * np.mean(rays, axis=0))[0].tolist()
    left, right = (Camera(focal, focal, cx, cy, width, height, rotation=r) for r in rotations)
    return left, right


def _are_parallel(rig: Rig, left: Camera, right: Camera) -> bool:
    turn = right.rotation @ rig.right_from_left[:3, :3] @ left.rotation.T
    direction = right.rotation @ rig.right_from_left[:3, 3] / rig.baseline
    same_rows = np.allclose((left.fx, left.fy, left.cy), (right.fx, right.fy, right.cy))
    return same_rows and np.allclose(turn, np.eye(3), atol=1e-4) and abs(direction[0]) > 1 - 1e-6
