"""Calibration files. A format is one module: a `SIGNATURE` to know it by, `parse` and `build`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from playdepth.errors import InputError
from playdepth.formats.calibration import kalibr, kitti, middlebury, opencv, ros, zed
from playdepth.formats.documents import read_text
from playdepth.geometry import Rig
from playdepth.notes import Note

__all__ = ["read_rig"]

_FORMATS = middlebury, zed, kitti, ros, kalibr, opencv


def read_rig(*paths: str | os.PathLike[str]) -> Rig:
    """The rig in a Middlebury, KITTI, OpenCV, ROS, Kalibr, EuRoC or ZED calibration.

    Of several files, give left before right and intrinsics before extrinsics.
    """
    if not paths:
        raise InputError("No calibration was given. Name at least one file.")
    files = [(str(path), read_text(Path(path))) for path in paths]
    source = " and ".join(name for name, _ in files)
    first, *others = (_format(name, text) for name, text in files)
    if any(other is not first for other in others):
        raise InputError(f"{source} are in different formats. Give the files of one calibration.")
    rig = first.build([fields for name, text in files for fields in first.parse(name, text)])
    return _checked(replace(rig, source=source))


def _format(source: str, text: str) -> ModuleType:
    content = re.sub(r"#.*", "", text)
    for module in _FORMATS:
        if re.search(module.SIGNATURE, content, re.MULTILINE):
            return module
    raise InputError(
        f"{source} is not a Middlebury, KITTI, OpenCV, ROS, Kalibr, EuRoC or ZED calibration. "
        "Check the path, give --focal and --baseline instead, or run playdepth calibrate."
    )


def _checked(rig: Rig) -> Rig:
    left, right = rig.left, rig.right
    if (left.width, left.height) != (right.width, right.height):
        raise InputError(
            f"{rig.source}: the cameras' images are {left.width}x{left.height} and "
            f"{right.width}x{right.height}. Calibrate both at one size."
        )
    x, y, z = rig.right_from_left[:3, 3]
    if rig.baseline < 1e-6:
        raise InputError(
            f"{rig.source}: both cameras are in the same place. Give the left and the right "
            "camera of a stereo calibration."
        )
    if abs(x) < max(abs(y), abs(z)):
        raise InputError(
            f"{rig.source}: the cameras are not side by side (translation {x:.3g}, {y:.3g}, "
            f"{z:.3g}). Turn the images of a vertical rig by a quarter, and calibrate on those."
        )
    if x < 0:
        return rig
    text = "The calibration's cameras are swapped: the one that it calls right is on the left."
    return rig.noting(Note(text, "calibration-swapped"))
