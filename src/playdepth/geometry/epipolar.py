"""The geometry of two cameras. A pose here is the 4x4 `right_from_left`."""

import numpy as np

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera import Camera


def baseline_axis(pose: Matrix) -> int:
    """0 for cameras side by side, and 1 for one above the other."""
    return int(abs(pose[1, 3]) > abs(pose[0, 3]))


def parallel_views(left: Camera, right: Camera, pose: Matrix) -> tuple[Camera, Camera]:
    """Pinhole views that keep the raw resolution and centre, with the baseline along an axis.

    Bouguet's method, as in `cv2.stereoRectify`: each camera turns half way to the other, and then
    both turn until the baseline is their x axis, or in a vertical rig their y axis.
    """
    u, _, vt = np.linalg.svd(np.eye(3) + pose[:3, :3])
    half_turn = u @ vt
    axis = baseline_axis(pose)
    along = half_turn.T @ pose[:3, 3]
    along *= np.sign(along[axis]) / np.linalg.norm(along)
    across = np.cross((0, 0, 1), along)
    across /= np.linalg.norm(across)
    x_axis, y_axis = (-across, along) if axis else (along, across)
    level = np.array([x_axis, y_axis, np.cross(x_axis, y_axis)])
    rotations = level @ half_turn, level @ half_turn.T

    size = left.width, left.height
    focal, centre = (left.focal + right.focal) / 2, np.subtract(size, 1) / 2
    ray = rotations[0] @ left.directions(centre), rotations[1] @ right.directions(centre)
    offset = np.nan_to_num(ray[0][:2] / ray[0][2] + ray[1][:2] / ray[1][2]) / 2
    cx, cy = (centre - focal * offset).tolist()
    first, second = (Camera(focal, focal, cx, cy, *size, rotation=turn) for turn in rotations)
    return first, second


def are_parallel(left: Camera, right: Camera, pose: Matrix) -> bool:
    """Whether two views, with their `rotation`s, rectify a rig of this pose."""
    axis = baseline_axis(pose)
    turn = right.rotation @ pose[:3, :3] @ left.rotation.T
    direction = right.rotation @ pose[:3, 3] / np.linalg.norm(pose[:3, 3])
    own, other = [(view.fx, view.fy, view.cx if axis else view.cy) for view in (left, right)]
    straight = np.allclose(turn, np.eye(3), atol=1e-4) and abs(direction[axis]) > 1 - 1e-6
    return straight and np.allclose(own, other)


def epipolar_errors(
    left: Camera, right: Camera, pose: Matrix, first: Matrix, second: Matrix
) -> Matrix:
    """How far each of (N, 2) corresponding pixels lies from its partner's epipolar curve.

    It is measured in raw pixels, to first order, so that lenses and parts of an image compare
    fairly. It is +inf where a lens forms no image.
    """
    normals = np.cross(pose[:3, 3], left.directions(first) @ pose[:3, :3].T)

    def off_plane(nudge: tuple[float, float]) -> Matrix:
        return np.sum(normals * right.directions(second + nudge), axis=1)

    gap = off_plane((0, 0))
    slope = np.hypot(off_plane((1, 0)) - gap, off_plane((0, 1)) - gap)
    return np.nan_to_num(np.abs(gap) / (slope + 1e-300), nan=np.inf, posinf=np.inf)
