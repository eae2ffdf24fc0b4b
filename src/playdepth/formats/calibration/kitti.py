"""KITTI's calib_cam_to_cam.txt, and the shorter files with P0 to P3. Both give the colour pair."""

from dataclasses import replace

import numpy as np

from playdepth.formats.calibration.fields import Fields, one
from playdepth.geometry import Rig
from playdepth.geometry.rig import rigid

SIGNATURE = r"^[ \t]*(P_rect_0\d|P[0-3])[ \t]*:[ \t]*[-+\d]"


def parse(source: str, text: str) -> list[Fields]:
    return [Fields.from_lines(source, text, ":")]


def build(files: list[Fields]) -> Rig:
    fields = one(files)
    long_form = any(key.startswith("P_rect_") for key in fields.entries)
    keys = ("P_rect_02", "P_rect_03") if long_form else ("P2", "P3")
    left, right = (fields.matrix(key, shape=(3, 4)) for key in keys)
    size = fields.size("S_rect_02") if fields.has("S_rect_02") else (0, 0)
    camera = fields.camera(left, size)
    # Both offsets are relative to camera 00.
    baseline = (left[0, 3] - right[0, 3]) / camera.fx
    rig = Rig.parallel(camera, baseline, doffs=float(right[0, 2] - left[0, 2]))
    return replace(rig, modes=(_raw(fields),)) if fields.has("K_02") else rig


def _raw(fields: Fields) -> Rig:
    """The rig of the unrectified recordings, whose images are larger."""
    cameras, poses = [], []
    for number in "02", "03":
        matrix, size = fields.matrix(f"K_{number}", shape=(3, 3)), fields.size(f"S_{number}")
        cameras.append(fields.camera(matrix, size, fields.distortion(f"D_{number}")))
        poses.append(rigid(fields.rotation(f"R_{number}"), fields.numbers(f"T_{number}", count=3)))
    return Rig(cameras[0], cameras[1], poses[1] @ np.linalg.inv(poses[0]))
