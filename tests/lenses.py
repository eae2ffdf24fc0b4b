"""A camera for each lens model, with parameters like those of real lenses, and a room to see."""

import cv2
import numpy as np

from playdepth import Camera
from playdepth.geometry.camera import pixel_grid

CAMERAS = {
    camera.lens: camera
    for camera in (
        Camera(420, 421, 322, 236, 640, 480, (-0.2, 0.05, 1e-3, -5e-4)),
        Camera(215, 216, 322, 236, 640, 480, (-0.007, 0.043, -0.041, 0.007), "fisheye"),
        Camera(175, 176, 322, 236, 640, 480, (-0.18, 0.59), "double-sphere"),
        Camera(215, 216, 322, 236, 640, 480, (0.63, 1.04), "eucm"),
        Camera(590, 591, 322, 236, 640, 480, (1.7, -0.06, 0.17, 5e-4, -3e-4), "mei"),
        Camera(205, 206, 322, 236, 640, 480, (0.93,), "fov"),
    )
}
ROOM = np.array([1.5, 1.2, 1.5])
"""The distances from the left camera to the walls, along x, y and z."""
_NOISE = np.random.default_rng(0).normal(0, 1, (1024, 1024))
_BLURS = sum(size * cv2.GaussianBlur(_NOISE, (0, 0), size) for size in (1.5, 4, 10))
_SPECKLES = np.dstack([np.clip(128 + 55 * _BLURS, 0, 255).astype(np.uint8)] * 3)


def room(rig):
    """Both cameras' images of a room with speckled walls."""
    return _image(rig.left, np.eye(4)), _image(rig.right, np.linalg.inv(rig.right_from_left))


def wall_distance(rays, start=(0, 0, 0)):
    with np.errstate(divide="ignore"):
        return np.abs((np.copysign(ROOM, rays) - start) / rays).min(axis=-1)


def depth_errors(result, bands):
    """For each band of degrees off the axis: the median error, and the share that is kept."""
    rays = result.camera.directions(pixel_grid(*result.depth.shape))
    true = rays[..., 2] * wall_distance(rays @ result.camera.rotation)
    errors, kept = np.abs(result.depth / true - 1), result.trusted()
    angles = np.degrees(np.arccos(rays[..., 2]))
    rings = ((low <= angles) & (angles < high) & ~np.isnan(result.disparity) for low, high in bands)
    return [(np.median(errors[ring & kept]), np.mean(kept[ring])) for ring in rings]


def _image(camera, pose):
    rays = camera.directions(pixel_grid(camera.height, camera.width)) @ pose[:3, :3].T
    x, y, z = (pose[:3, 3] + rays * wall_distance(rays, pose[:3, 3])[..., None]).transpose(2, 0, 1)
    # A slanted projection, so that one picture covers every wall.
    u, v = (np.nan_to_num(512 + 150 * c).astype(np.float32) for c in (x + 0.8 * z, y + 0.8 * z))
    return cv2.remap(_SPECKLES, u, v, cv2.INTER_LINEAR) * np.isfinite(x)[..., None]
