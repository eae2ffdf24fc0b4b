"""The options that describe a stereo camera."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playdepth.runtime.errors import InputError

if TYPE_CHECKING:
    from playdepth.geometry import Rig

Calib = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="A Middlebury, KITTI, OpenCV, ROS, Kalibr, EuRoC or ZED calibration. Repeat it for "
        "several files: left before right, intrinsics before extrinsics.",
    ),
]
Focal = Annotated[
    float | None, typer.Option(help="A rectified pair's focal length in pixels, with --baseline.")
]
Baseline = Annotated[float | None, typer.Option(help="Metres between the two cameras.")]


def rig_from(calib: list[Path] | None, focal: float | None, baseline: float | None) -> Rig | None:
    from playdepth.geometry import Rig

    if calib and focal is not None:
        raise InputError("--calib already gives the focal length. Leave out --focal.")
    if calib:
        from playdepth.formats.calibration import read_rig

        rig = read_rig(*calib)
        return rig if baseline is None else rig.with_baseline(baseline)
    if focal is not None and baseline is not None:
        return Rig.from_focal(focal, baseline)
    if focal is not None or baseline is not None:
        raise InputError("Metres need both --focal (pixels) and --baseline (metres), or --calib.")
    return None
