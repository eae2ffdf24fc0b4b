"""The settings files of ORB-SLAM 2 and 3, for raw or for rectified images."""

from dataclasses import replace

import numpy as np

from playdepth.formats.calibration import ros
from playdepth.formats.calibration.fields import Fields, one
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera, Rig
from playdepth.runtime.errors import InputError

NAME = "ORB-SLAM"
SIGNATURE = r"^[ \t]*(Camera1?\.fx|LEFT\.K)[ \t]*:"

_LENSES = {"pinhole": "pinhole", "rectified": "pinhole", "kannalabrandt8": "fisheye"}
_POSE = "Stereo.T_c1_c2", "Tlr"  # left from right

parse = parse_document


def build(files: list[Fields]) -> Rig:
    fields = one(files)
    if fields.has("LEFT.K") and fields.has("LEFT.P"):
        return _with_rectification(fields)
    left = _camera(fields, "Camera1" if fields.has("Camera1.fx") else "Camera")
    if fields.has(*_POSE) and fields.word("Camera.type", "") != "rectified":
        left_from_right = fields.transform(fields.key(*_POSE))
        return Rig(left, _camera(fields, "Camera2"), np.linalg.inv(left_from_right).astype(float))
    # An RGB-D file has a baseline too, but it is an imaginary one.
    is_rgbd = fields.has("DepthMapFactor", "RGBD.DepthMapFactor") and left.distorts
    if is_rgbd or not fields.has("Stereo.b", "Camera.bf"):
        raise InputError(f"{fields.source} is for one camera. Give ORB-SLAM's stereo settings.")
    if fields.has("Stereo.b"):
        return Rig.parallel(left, fields.number("Stereo.b"))
    return Rig.parallel(left, fields.number("Camera.bf") / left.fx)


def _camera(fields: Fields, prefix: str) -> Camera:
    def each(keys: str, default: float | None = None) -> tuple[float, ...]:
        return fields.each(" ".join(f"{prefix}.{key}" for key in keys.split()), default)

    lens = fields.choice("Camera.type", _LENSES, "pinhole")
    terms = each("k1 k2 k3 k4") if lens == "fisheye" else each("k1 k2 p1 p2 k3", default=0)
    if fields.word("Camera.type", "") == "rectified":
        terms = ()
    size = fields.size("Camera.width", "Camera.height") if fields.has("Camera.width") else (0, 0)
    return fields.camera(each("fx fy cx cy"), size, terms, lens)


def _with_rectification(fields: Fields) -> Rig:
    """LEFT.* and RIGHT.* are the fields of two ROS CameraInfo messages."""
    keys = "width", "height", "K", "D", "R", "P"
    left, right = (
        replace(fields, entries={k: fields.entries[fields.key(f"{side}.{k}")] for k in keys})
        for side in ("LEFT", "RIGHT")
    )
    return ros.build([left, right])
