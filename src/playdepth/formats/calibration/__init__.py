"""Calibration files. A format is one module: a `SIGNATURE` to know it by, `parse` and `build`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from playdepth.formats.calibration import kalibr, kitti, middlebury, opencv, ros, zed
from playdepth.formats.documents import read_text
from playdepth.geometry import Rig
from playdepth.runtime.errors import InputError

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
    return replace(rig, source=source).checked()


def _format(source: str, text: str) -> ModuleType:
    content = re.sub(r"#.*", "", text)
    for module in _FORMATS:
        if re.search(module.SIGNATURE, content, re.MULTILINE):
            return module
    raise InputError(
        f"{source} is not a Middlebury, KITTI, OpenCV, ROS, Kalibr, EuRoC or ZED calibration. "
        "Check the path, give --focal and --baseline instead, or run playdepth calibrate."
    )
