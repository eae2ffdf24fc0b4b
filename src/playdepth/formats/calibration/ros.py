"""ROS's camera_info: a YAML file or a printed message for each camera, or ost.txt with both."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from playdepth.formats.calibration.fields import Fields, two
from playdepth.formats.calibration.readings import settled, with_either_lens, without_unit
from playdepth.formats.calibration.syntax import parse_document
from playdepth.geometry import Camera, Rig
from playdepth.geometry.arrays import Matrix
from playdepth.geometry.rig import rigid
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

NAME = "ROS"
SIGNATURE = (
    r"""\b(rectification_matrix|projection_matrix|binning_x)["']?[ \t]*:|^[ \t]*\[image\]"""
    r"|\A(?=[\s\S]*^[Kk]:)(?=[\s\S]*^[Pp]:)(?=[\s\S]*^height:)"
)

# Each entry's key in a calibration file, a ROS 1 message, a ROS 2 message and ost.txt.
_WIDTH, _HEIGHT = ("image_width", "width"), ("image_height", "height")
_K = "camera_matrix", "K", "k", "camera matrix"
_D = "distortion_coefficients", "D", "d", "distortion"
_R = "rectification_matrix", "R", "r", "rectification"
_P = "projection_matrix", "P", "p", "projection"
_KEYS = *_WIDTH, *_HEIGHT, *_K, *_D, *_R, *_P, "distortion_model", "binning_x", "binning_y"
_ROI = "x_offset", "y_offset", "width", "height"


def rig_from_camera_info(left: Any, right: Any, source: str = "The CameraInfo") -> Rig:
    """The rig of two ROS 1 or ROS 2 messages: objects with their fields, or mappings."""
    return settled(build([Fields(source, _entries(message)) for message in (left, right)]), source)


def camera_from_camera_info(message: Any, source: str, *, rectified: bool) -> Camera:
    """The camera of one message's raw images, or of its rectified ones."""
    fields = Fields(source, _entries(message))
    camera = _view(fields, _is_overwritten(fields)) if rectified else _raw_camera(fields, None)
    return replace(_as_published(camera, fields), rotation=np.eye(3))


def _entries(message: Any, keys: tuple[str, ...] = (*_KEYS, "roi")) -> dict[str, Any]:
    if isinstance(message, Mapping):
        return dict(message)
    found = {key: getattr(message, key) for key in keys if hasattr(message, key)}
    return {
        key: _entries(value, _ROI) if key == "roi" else np.asarray(value).tolist()
        for key, value in found.items()
    }


def parse(source: str, text: str) -> list[Fields]:
    if "[image]" in text:
        return [_ost_camera(source, block) for block in text.split("[image]")[1:]]
    # `topic echo` prints message after message, and may be stopped in the middle of one.
    messages = [
        part for part in re.split(r"(?m)^---\s*$", text) if re.search(SIGNATURE, part, re.M)
    ]
    return parse_document(source, messages[0] if messages and "%YAML" not in text else text)


def _ost_camera(source: str, block: str) -> Fields:
    """Each heading is followed by lines of numbers."""
    entries: dict[str, list[str]] = {}
    values: list[str] = []
    for line in block.splitlines():
        words = line.partition("#")[0].split()
        if (key := " ".join(words).lower()) in _KEYS:
            values = entries.setdefault(key, [])
        elif words and words[0].startswith("["):
            values = []
        else:
            values.extend(words)
    return Fields(source, entries)


def build(files: list[Fields]) -> Rig:
    # The reference camera is the one whose projection has no offset, whichever file came first.
    files = sorted(two(files), key=lambda fields: _projection(fields)[:2, 3].any())
    overwritten = any(map(_is_overwritten, files))
    left, right = (_raw_camera(fields, "fisheye" if overwritten else None) for fields in files)
    views = [_view(fields, overwritten) for fields in files]
    offsets = [
        _projection(fields)[:2, 3] / (view.fx, view.fy)
        for fields, view in zip(files, views, strict=True)
    ]
    if not (shift := np.append(offsets[1] - offsets[0], 0)).any():
        raise InputError(
            f"{files[0].source} and {files[1].source} hold no baseline: the cameras were "
            "calibrated one at a time. Calibrate them as a stereo pair."
        )
    right_from_view = views[1].rotation.T
    pose = rigid(right_from_view @ views[0].rotation, right_from_view @ shift)
    rig = Rig(left, right, pose)
    if overwritten:
        rig = _with_lost_focal_length(rig, views)
    rig = replace(
        rig,
        left=_as_published(left, files[0]),
        right=_as_published(right, files[1]),
        rectified_cameras=(_as_published(views[0], files[0]), _as_published(views[1], files[1])),
    )
    if rig.left.lens != "pinhole":
        return rig
    remedy = "For a pinhole, add a fifth of 0. For a fisheye, give ROS's YAML files, which name it."
    rig = with_either_lens(rig, remedy)
    # Converting a fisheye's ost.txt calls it plumb_bob, so the images may overrule even that.
    return replace(rig, doubt="") if files[0].has("distortion_model") else rig


def _projection(fields: Fields) -> Matrix:
    return fields.matrix(*_P, shape=(3, 4))


def _size(fields: Fields) -> tuple[int, int]:
    return fields.size(fields.key(*_WIDTH), fields.key(*_HEIGHT))


def _raw_camera(fields: Fields, lens: str | None) -> Camera:
    lens = lens or fields.lens()
    matrix, terms = fields.matrix(*_K, shape=(3, 3)), fields.distortion(*_D, lens=lens)
    if not matrix.any() and not any(terms):  # some drivers of rectified images fill in only P
        return fields.camera(_projection(fields), _size(fields))
    return fields.camera(matrix, _size(fields), terms, lens)


def _view(fields: Fields, overwritten: bool) -> Camera:
    matrix = fields.matrix(*_K, shape=(3, 3)) if overwritten else _projection(fields)
    # Drivers of rectified cameras often leave R at its default of zeros.
    turn = fields.rotation(*_R) if fields.numbers(*_R, count=9).any() else np.eye(3)
    return replace(fields.camera(matrix, _size(fields)), rotation=turn)


def _as_published(camera: Camera, fields: Fields) -> Camera:
    """A message describes the whole sensor. Its images are cropped, and then binned."""
    x, y, width, height = (
        fields.section("roi").each(" ".join(_ROI)) if fields.has("roi") else [0] * 4
    )
    across, down = (max(n, 1) for n in fields.each("binning_x binning_y", default=1))
    width, height = int((width or camera.width) // across), int((height or camera.height) // down)
    if min(width, height) < 1:
        raise fields.error("roi and binning leave no image")
    cx, cy = (camera.cx - x) / across, (camera.cy - y) / down  # as in image_geometry
    fx, fy = camera.fx / across, camera.fy / down
    return replace(camera, fx=fx, fy=fy, cx=cx, cy=cy, width=width, height=height)


def _is_overwritten(fields: Fields) -> bool:
    """For a stereo fisheye, camera_calibration writes K R over all of P but its last column."""
    projection = _projection(fields)[:, :3]
    product = fields.matrix(*_K, shape=(3, 3)) @ fields.matrix(*_R, shape=(3, 3))
    return bool(np.tril(projection, -1).any()) and np.allclose(projection, product, atol=0.05)


def _with_lost_focal_length(rig: Rig, views: list[Camera]) -> Rig:
    """Tx holds the focal length that `cv2.fisheye.stereoRectify` chose, so choose it again."""
    import cv2

    focals = []
    for camera, view in zip((rig.left, rig.right), views, strict=True):
        # OpenCV fits the view to the middles of the image's sides. Near 90 degrees off the axis,
        # each of its versions does so differently.
        reach = max(camera.reach((camera.width / 2, 0)), camera.reach((0, camera.height / 2)))
        if reach > np.radians(85):
            return without_unit(rig, "ROS's fisheye calibrator lost this wide lens's baseline")
        lens = camera.matrix, np.array(camera.distortion), (camera.width, camera.height)
        matrix = cv2.fisheye.estimateNewCameraMatrixForUndistortRectify(*lens, view.rotation)
        focals.append(matrix[1, 1])
    rig = rig.with_baseline(rig.baseline * views[1].fx / min(focals))
    text = (
        f"ROS's fisheye calibrator hides the baseline. It is {rig.baseline:.4g} m if the scale "
        "slider stayed at 0; otherwise give --baseline in metres."
    )
    return replace(rig, notes=(Note(text, "ros-fisheye", baseline=rig.baseline),))
