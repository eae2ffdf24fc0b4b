"""Kalibr's camchain, and the files that use its words: OpenVINS's, and EuRoC's sensor.yaml."""

import re
from collections import Counter
from itertools import count, takewhile

import numpy as np

from playdepth.formats.calibration.fields import Fields, one, two
from playdepth.formats.calibration.readings import Cameras
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera_names import CameraName
from playdepth.geometry.rig_files import KALIBR_MODELS

NAME = "Kalibr, EuRoC"
SIGNATURE = r"""\b(cam0|T_BS)["']?[ \t]*:"""

_COEFFICIENTS = "distortion_coeffs", "distortion_coefficients"
_LENSES = {model: lens for lens, (model, *_) in reversed(KALIBR_MODELS.items())}

parse = parse_document


def build(files: list[Fields]) -> Cameras:
    if files[0].has("T_BS"):
        sections = two(files)
    else:
        chain = one(files)
        sections = [
            chain.section(key) for key in takewhile(chain.has, map("cam{}".format, count()))
        ]
    cameras = [_camera(section) for section in sections]
    return Cameras.mounted(_labels(sections), cameras, _poses(sections))


def _poses(sections: list[Fields]) -> list[Matrix]:
    """Body from camera. T_a_b takes points of b into a."""
    linked = all(section.has("T_cn_cnm1") for section in sections[1:])
    if linked or not sections[0].has("T_BS", "T_imu_cam", "T_cam_imu"):
        poses = [np.eye(4)]
        for section in sections[1:]:
            poses.append(poses[-1] @ np.linalg.inv(section.transform("T_cn_cnm1")))
        return poses
    keys = (section.key("T_cam_imu", "T_imu_cam", "T_BS") for section in sections)
    return [
        np.linalg.inv(section.transform(key)) if key == "T_cam_imu" else section.transform(key)
        for section, key in zip(sections, keys, strict=True)
    ]


def _labels(sections: list[Fields]) -> list[CameraName]:
    """A camera also goes by the parts of its topic that no other has."""
    topics = [re.findall(r"[^/]+", str(each.entries.get("rostopic") or "")) for each in sections]
    uses = Counter(part for topic in topics for part in topic)
    return [
        CameraName(f"cam{n}", (str(n), *(part for part in topic if uses[part] == 1)))
        for n, topic in enumerate(topics)
    ]


def _camera(fields: Fields) -> Camera:
    lens = fields.choice("camera_model", _LENSES, "pinhole")
    leading = KALIBR_MODELS[lens][2]
    intrinsics = tuple(fields.numbers("intrinsics", count=leading + 4).tolist())
    terms: tuple[float, ...] = ()
    if fields.word("distortion_model", "radtan" if leading < 2 else "none") != "none":
        terms = fields.distortion(*_COEFFICIENTS, lens=fields.lens())
    if lens == "pinhole":
        lens = fields.lens()
    elif lens == "mei" and fields.lens() == "pinhole" and not any(terms[4:]):
        terms = terms[:4]
    elif any(terms) or fields.lens() != "pinhole":
        raise fields.error(f"a {lens} lens does not take that distortion_model")
    else:
        terms = ()
    size = fields.size("resolution")
    return fields.camera(intrinsics[leading:], size, intrinsics[:leading] + terms, lens)
