"""Calibration files. A format is one module that is a `Format`, and one line of `_FORMATS`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from playdepth.formats.calibration import (
    basalt,
    depthai,
    foundation_stereo,
    kalibr,
    kitti,
    middlebury,
    opencv,
    orb_slam,
    ros,
    vins,
    zed,
)
from playdepth.formats.calibration.fields import Fields
from playdepth.formats.calibration.readings import Cameras, settled
from playdepth.formats.calibration.syntax import parse_npz
from playdepth.formats.documents import read_text
from playdepth.geometry import Rig
from playdepth.runtime.errors import InputError

__all__ = ["read_rig"]


class Format(Protocol):
    NAME: str
    SIGNATURE: str
    """A regular expression that finds something in each of its files, outside comments."""

    def parse(self, source: str, text: str) -> list[Fields]:
        """A file's entries: in one piece, or in one for each camera."""

    def build(self, files: list[Fields]) -> Rig | Cameras:
        """What all the files' entries describe."""


# The first whose signature fits reads the file, so those that borrow another's keys come first.
_FORMATS: list[Format] = [
    middlebury,
    zed,
    kitti,
    foundation_stereo,
    basalt,
    depthai,
    vins,
    orb_slam,
    kalibr,
    ros,
    opencv,
]


def read_rig(*paths: str | os.PathLike[str], cameras: str | Sequence[str | int] = ()) -> Rig:
    """The rig in a calibration of any known format.

    Of several files, give left before right. Where there are more than two cameras, `cameras`
    names those of the first and the second image, as in "cam1,cam2".
    """
    if not paths:
        raise InputError("No calibration was given. Name at least one file.")
    if len(paths) == 1 and Path(paths[0], "left.yaml").is_file():  # as ROS's calibrator saves them
        paths = Path(paths[0], "left.yaml"), Path(paths[0], "right.yaml")
    source = " and ".join(map(str, paths))
    formats, files = zip(*(_open(Path(path)) for path in paths), strict=True)
    if len(set(formats)) > 1:
        raise InputError(f"{source} are in different formats. Give the files of one calibration.")
    described = formats[0].build([fields for file in files for fields in file])
    names = cameras.split(",") if isinstance(cameras, str) else list(map(str, cameras or ()))
    return settled(described, source, names, trust_unit=files[0][0].is_ours)


def _open(path: Path) -> tuple[Format, list[Fields]]:
    if path.suffix.lower() == ".npz":
        return opencv, [parse_npz(path)]
    text = read_text(path)
    content = re.sub(r"#.*", "", text)
    for format in _FORMATS:
        if re.search(format.SIGNATURE, content, re.MULTILINE):
            return format, format.parse(str(path), text)
    raise InputError(
        f"{path} is not a calibration of {', '.join(format.NAME for format in _FORMATS)}. "
        "Check the path, give --focal and --baseline instead, or run playdepth calibrate."
    )
