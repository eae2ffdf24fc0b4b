"""ROS's camera_info: a YAML file for each camera, or the calibrator's ost.txt with both."""

from dataclasses import replace

import numpy as np

from playdepth.formats.calibration.fields import Fields, two
from playdepth.formats.documents import parse_yaml
from playdepth.geometry import Camera, Rig
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError

SIGNATURE = r"""\b(rectification|projection)_matrix["']?[ \t]*:|^[ \t]*\[image\]"""

_OST_KEYS = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "rectification": "rectification_matrix",
    "projection": "projection_matrix",
}


def parse(source: str, text: str) -> list[Fields]:
    if "[image]" not in text:
        return [Fields(source, parse_yaml(text, source))]
    return [_ost_camera(source, block) for block in text.split("[image]")[1:]]


def _ost_camera(source: str, block: str) -> Fields:
    """Each heading is followed by lines of numbers."""
    entries: dict[str, list[str]] = {}
    values: list[str] = []
    for line in block.splitlines():
        words = line.partition("#")[0].split()
        if key := _OST_KEYS.get(" ".join(words).lower()):
            values = entries.setdefault(key, [])
        elif words and words[0].startswith("["):
            values = []
        else:
            values.extend(words)
    return Fields(source, entries)


def build(files: list[Fields]) -> Rig:
    # The reference camera is the one whose projection has no offset, whichever file came first.
    first, second = sorted(two(files), key=lambda fields: _offset(fields) != 0)
    (left, ideal_left), (right, ideal_right) = _cameras(first), _cameras(second)
    shift = _offset(second) / ideal_right.fx - _offset(first) / ideal_left.fx
    if not shift:
        raise InputError(
            f"{first.source} and {second.source} hold no baseline: the cameras were calibrated "
            "one at a time. Calibrate them as a stereo pair."
        )
    right_from_ideal = ideal_right.rotation.T
    pose = rigid(right_from_ideal @ ideal_left.rotation, right_from_ideal @ np.array([shift, 0, 0]))
    return Rig(left, right, pose, rectified_cameras=(ideal_left, ideal_right))


def _offset(fields: Fields) -> float:
    return float(fields.matrix("projection_matrix", shape=(3, 4))[0, 3])


def _cameras(fields: Fields) -> tuple[Camera, Camera]:
    """The raw camera and the rectified one."""
    size = fields.size("image_width", "image_height")
    matrix = fields.matrix("camera_matrix", shape=(3, 3))
    raw = fields.camera(matrix, size, fields.distortion("distortion_coefficients"), fields.lens())
    ideal = fields.camera(fields.matrix("projection_matrix", shape=(3, 4)), size)
    return raw, replace(ideal, rotation=fields.rotation("rectification_matrix"))
