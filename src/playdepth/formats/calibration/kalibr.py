"""Kalibr's camchain, and EuRoC's sensor.yaml files, which describe a camera in the same words."""

import numpy as np

from playdepth.formats.calibration.fields import Fields, one, two
from playdepth.formats.documents import parse_yaml
from playdepth.geometry import Camera, Rig
from playdepth.runtime.errors import InputError

SIGNATURE = r"""\b(cam0|T_BS)["']?[ \t]*:"""


def parse(source: str, text: str) -> list[Fields]:
    return [Fields(source, parse_yaml(text, source))]


def build(files: list[Fields]) -> Rig:
    if files[0].has("T_BS"):  # body from sensor
        left, right = two(files)
        right_from_left = np.linalg.inv(right.transform("T_BS")) @ left.transform("T_BS")
    else:
        left, right = (one(files).section(name) for name in ("cam0", "cam1"))
        if right.has("T_cam_imu") and not right.has("T_cn_cnm1"):
            imu_from_left = np.linalg.inv(left.transform("T_cam_imu"))
            right_from_left = right.transform("T_cam_imu") @ imu_from_left
        else:
            right_from_left = right.transform("T_cn_cnm1")
    return Rig(_camera(left), _camera(right), right_from_left)


def _camera(fields: Fields) -> Camera:
    if (model := fields.word("camera_model", "pinhole")) != "pinhole":
        raise InputError(
            f"{fields.source}: the camera model {model[:40]!r} is not supported. "
            "Calibrate with pinhole-radtan or pinhole-equi."
        )
    distortion = fields.distortion("distortion_coeffs", "distortion_coefficients")
    intrinsics = fields.numbers("intrinsics", count=4)
    return fields.camera(intrinsics, fields.size("resolution"), distortion, fields.lens())
