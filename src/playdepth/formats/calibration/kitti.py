"""KITTI's calib_cam_to_cam.txt, and the shorter files with P0 to P3: a grey and a colour pair."""

from dataclasses import replace

import numpy as np

from playdepth.formats.calibration.fields import Fields, one
from playdepth.formats.calibration.readings import Cameras
from playdepth.geometry import Rig
from playdepth.geometry.camera_names import CameraName
from playdepth.geometry.rig import rigid

NAME = "KITTI"
SIGNATURE = r"^[ \t]*(P_rect_0\d|P[0-3])[ \t]*:[ \t]*[-+\d]\S*[ \t]+[-+\d]"


def parse(source: str, text: str) -> list[Fields]:
    return [Fields.from_lines(source, text, ":")]


def build(files: list[Fields]) -> Cameras:
    fields = one(files)
    usual = [(n, n + 1) for n in (2, 0) if fields.has(*_keys(n), *_keys(n + 1))]
    for left, right in usual:  # a damaged pair must not leave the other one chosen
        _rig(fields, left, right)
    return Cameras([_label(n) for n in range(4)], lambda *pair: _rig(fields, *pair), usual)


def _label(n: int) -> CameraName:
    folders = f"image_{n}", f"image_0{n}", *([f"colored_{n - 2}"] if n >= 2 else [])
    return CameraName(str(n), (f"0{n}", f"P{n}", f"cam{n}", *folders), monochrome=n < 2)


def _keys(n: int) -> tuple[str, str]:
    return f"P_rect_0{n}", f"P{n}"


def _rig(fields: Fields, first: int, second: int) -> Rig:
    left, right = (fields.matrix(*_keys(n), shape=(3, 4)) for n in (first, second))
    size = fields.size(f"S_rect_0{first}") if fields.has(f"S_rect_0{first}") else (0, 0)
    camera = fields.camera(left, size)
    # Both offsets are relative to camera 00.
    baseline = (left[0, 3] - right[0, 3]) / camera.fx
    rig = Rig.parallel(camera, baseline, doffs=float(right[0, 2] - left[0, 2]))
    return replace(rig, modes=(_raw(fields, first, second),)) if fields.has(f"K_0{first}") else rig


def _raw(fields: Fields, *numbers: int) -> Rig:
    """The rig of the unrectified recordings, whose images are larger."""
    cameras, poses = [], []
    for n in numbers:
        matrix, size = fields.matrix(f"K_0{n}", shape=(3, 3)), fields.size(f"S_0{n}")
        cameras.append(fields.camera(matrix, size, fields.distortion(f"D_0{n}")))
        poses.append(rigid(fields.rotation(f"R_0{n}"), fields.numbers(f"T_0{n}", count=3)))
    return Rig(cameras[0], cameras[1], poses[1] @ np.linalg.inv(poses[0]))
