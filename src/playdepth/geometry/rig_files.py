"""Writing a rig as a calibration file: ours, ROS's or Kalibr's."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Matrix
from playdepth.geometry.camera import Camera
from playdepth.geometry.epipolar import baseline_axis
from playdepth.runtime.atomic import replacing
from playdepth.runtime.errors import InputError

VERSION = 1

_OURS_INSTEAD = "Save it in playdepth's format"
# camera_model, distortion_model, and how many of the lens's parameters go before the intrinsics.
KALIBR_MODELS = {
    "pinhole": ("pinhole", "radtan", 0),
    "fisheye": ("pinhole", "equidistant", 0),
    "fov": ("pinhole", "fov", 0),
    "mei": ("omni", "radtan", 1),
    "double-sphere": ("ds", "none", 2),
    "eucm": ("eucm", "none", 2),
}


class Contents(NamedTuple):
    """What a file can hold of a rig."""

    cameras: tuple[Camera, Camera]
    right_from_left: Matrix
    metric: bool
    views: tuple[Camera, Camera] | None
    """The rectified cameras."""

    @property
    def shift(self) -> Matrix:
        """The baseline in the right view's axes, where it lies along one of them."""
        assert self.views
        shift = self.views[1].rotation @ self.right_from_left[:3, 3]
        return np.where(np.arange(3) == baseline_axis(self.right_from_left), shift, 0)

    @property
    def projections(self) -> tuple[Matrix, Matrix]:
        assert self.views
        left, right = (view.matrix for view in self.views)
        return np.column_stack([left, (0, 0, 0)]), np.column_stack([right, right @ self.shift])


def format_for(path: Path, name: str | None = None) -> str:
    """The format that is named, or else the one whose files are usually called so."""
    if name is None:
        if not path.suffix or path.is_dir() or path.stem.lower() in ("left", "right"):
            name = "ros"
        else:
            name = "kalibr" if "chain" in path.stem.lower() else "playdepth"
    if name not in _WRITERS:
        raise InputError(f"{name!r} is not a rig format. Choose from {', '.join(_WRITERS)}.")
    is_folder = name == "ros" and (not path.suffix or path.is_dir())
    if path.suffix.lower() not in (".yaml", ".yml") and not is_folder:
        raise InputError(f"A rig file is YAML, and {path} is not named so. Try rig.yaml.")
    return name


def write(path: Path, name: str, contents: Contents) -> list[Path]:
    files = _WRITERS[name](path, contents)
    with ExitStack() as drafts:
        for file, lines in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            text = "\n".join(lines) + "\n"
            drafts.enter_context(replacing(file)).write_text(text, encoding="utf-8")
    return list(files)


def _ours(path: Path, contents: Contents) -> dict[Path, list[str]]:
    """OpenCV's FileStorage with its stereo_calib sample's keys, and what those leave unsaid."""
    left, right = contents.cameras
    lines = ["%YAML:1.0", "---", f"playdepth_rig_version: {VERSION}"]
    if left.width:
        lines += [f"image_width: {left.width}", f"image_height: {left.height}"]
    lines += [f"unit: {'m' if contents.metric else 'unknown'}", f"distortion_model: {left.lens}"]
    if right.lens != left.lens:
        lines.append(f"distortion_model_2: {right.lens}")
    for key, matrix in _opencv_matrices(contents).items():
        lines += [f"{key}: !!opencv-matrix", *_shape(matrix), "  dt: d", _data(matrix)]
    return {path: lines}


def _opencv_matrices(contents: Contents) -> dict[str, Matrix]:
    matrices = {}
    for n, camera in enumerate(contents.cameras, start=1):
        matrices[f"M{n}"] = camera.matrix
        matrices[f"D{n}"] = np.array([camera.distortion or (0.0,) * 5])
    pose = contents.right_from_left
    matrices["R"], matrices["T"] = pose[:3, :3], pose[:3, 3:]
    if contents.views:
        left, right = contents.views
        shift, apart = contents.shift.sum(), left.cx - right.cx + left.cy - right.cy
        matrices["R1"], matrices["R2"] = left.rotation, right.rotation
        matrices["P1"], matrices["P2"] = contents.projections
        matrices["Q"] = np.array(
            [
                [1, 0, 0, -left.cx],
                [0, 1, 0, -left.cy],
                [0, 0, 0, left.fx],
                [0, 0, -1 / shift, apart / shift],
            ]
        )
    return matrices


def _ros(path: Path, contents: Contents) -> dict[Path, list[str]]:
    """A camera_info file for each camera: in a folder, or named for its side."""
    assert contents.views
    files = {}
    sides = "left", "right"
    for side, camera, view, projection in zip(
        sides, contents.cameras, contents.views, contents.projections, strict=True
    ):
        if camera.lens == "fisheye":
            model, count = "equidistant", 4
        elif camera.lens != "pinhole":
            raise InputError(f"ROS has no {camera.lens} lens. {_OURS_INSTEAD} or in Kalibr's.")
        elif any(camera.distortion[5:]):
            model, count = "rational_polynomial", len(camera.distortion)
        else:
            model, count = "plumb_bob", 5
        lines = [f"image_width: {camera.width}", f"image_height: {camera.height}"]
        lines += [f"camera_name: {side}", f"distortion_model: {model}"]
        for key, matrix in (
            ("camera_matrix", camera.matrix),
            ("distortion_coefficients", np.array([_resized(camera.distortion, count)])),
            ("rectification_matrix", view.rotation),
            ("projection_matrix", projection),
        ):
            lines += [f"{key}:", *_shape(matrix), _data(matrix)]
        if not path.suffix or path.is_dir():
            files[path / f"{side}.yaml"] = lines
        else:
            stem = side if path.stem.lower() in sides else f"{path.stem}_{side}"
            files[path.with_stem(stem)] = lines
    return files


def _kalibr(path: Path, contents: Contents) -> dict[Path, list[str]]:
    lines = []
    for n, camera in enumerate(contents.cameras):
        if camera.lens not in KALIBR_MODELS:
            raise InputError(f"Kalibr has no {camera.lens} lens. {_OURS_INSTEAD}.")
        model, distortion_model, leading = KALIBR_MODELS[camera.lens]
        terms = camera.distortion[leading:]
        if any(terms[4:]):
            raise InputError(
                "Kalibr's radtan lens has k1, k2, p1 and p2 only, and this one has more terms. "
                f"{_OURS_INSTEAD} or in ROS's, or run playdepth calibrate --format kalibr."
            )
        terms = _resized(terms, {"none": 0, "fov": 1}.get(distortion_model, 4))
        intrinsics = *camera.distortion[:leading], camera.fx, camera.fy, camera.cx, camera.cy
        lines.append(f"cam{n}:")
        if n:
            lines += ["  T_cn_cnm1:", *(f"    - {_list(row)}" for row in contents.right_from_left)]
        lines += [
            f"  cam_overlaps: [{1 - n}]",
            f"  camera_model: {model}",
            f"  distortion_coeffs: {_list(terms)}",
            f"  distortion_model: {distortion_model}",
            f"  intrinsics: {_list(intrinsics)}",
            f"  resolution: [{camera.width}, {camera.height}]",
            f"  rostopic: /cam{n}/image_raw",
        ]
    return {path: lines}


def _resized(terms: tuple[float, ...], count: int) -> tuple[float, ...]:
    return (*terms, *[0.0] * count)[:count]


def _shape(matrix: Matrix) -> list[str]:
    return [f"  rows: {matrix.shape[0]}", f"  cols: {matrix.shape[1]}"]


def _data(matrix: Matrix) -> str:
    return "  data: [" + ",\n         ".join(_list(row)[1:-1] for row in matrix) + "]"


def _list(numbers: Matrix | tuple[float, ...]) -> str:
    """Every digit, and never 1e-05, which PyYAML takes for a word."""
    return "[" + ", ".join(np.format_float_positional(float(n), trim="0") for n in numbers) + "]"


_WRITERS: dict[str, Callable[[Path, Contents], dict[Path, list[str]]]] = {
    "playdepth": _ours,
    "ros": _ros,
    "kalibr": _kalibr,
}
