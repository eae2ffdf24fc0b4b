"""Basalt's calibration.json: a list each of poses, lenses and image sizes, under `value0`."""

import numpy as np

from playdepth.formats.calibration.fields import Fields, one
from playdepth.formats.calibration.readings import Cameras
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera_names import CameraName
from playdepth.geometry.rig import rigid

NAME = "Basalt"
SIGNATURE = r'"value0"\s*:'

# Our lens, and the keys of its parameters.
_MODELS = {
    "pinhole": ("pinhole", ""),
    "pinhole-radtan8": ("pinhole", "k1 k2 p1 p2 k3 k4 k5 k6"),
    "kb4": ("fisheye", "k1 k2 k3 k4"),
    "ds": ("double-sphere", "xi alpha"),
    "eucm": ("eucm", "alpha beta"),
    "ucm": ("eucm", "alpha beta"),
    "fov": ("fov", "w"),
}

parse = parse_document


def build(files: list[Fields]) -> Cameras:
    fields = one(files).section("value0")
    poses = [_pose(item.section("T_imu_cam")) for item in fields.items("T_imu_cam")]
    lenses = [item.section("intrinsics") for item in fields.items("intrinsics")]
    sizes = [item.size("resolution") for item in fields.items("resolution")]
    if not len(poses) == len(lenses) == len(sizes):
        raise fields.error("T_imu_cam, intrinsics and resolution differ in length")
    labels = [CameraName(f"cam{n}", (str(n),)) for n in range(len(poses))]
    return Cameras.mounted(labels, list(map(_camera, lenses, sizes, strict=True)), poses)


def _camera(fields: Fields, size: tuple[int, int]) -> Camera:
    lens, keys = fields.choice("camera_type", _MODELS)
    numbers = fields.section("intrinsics")
    if fields.word("camera_type") == "ucm":
        numbers = Fields(numbers.source, {**numbers.entries, "beta": 1})
    return numbers.camera(numbers.each("fx fy cx cy"), size, numbers.each(keys), lens)


def _pose(fields: Fields) -> Matrix:
    quaternion = np.array(fields.each("qx qy qz qw"))
    if abs(np.linalg.norm(quaternion) - 1) > 0.01:
        raise fields.error("qx, qy, qz and qw are not a rotation")
    axis, sine = quaternion[:3], float(np.linalg.norm(quaternion[:3]))
    turn = axis / (sine or 1) * 2 * np.arctan2(sine, quaternion[3])
    return rigid(turn, np.array(fields.each("px py pz")))
