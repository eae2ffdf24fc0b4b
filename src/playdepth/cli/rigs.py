"""The options that describe a stereo camera."""

from collections.abc import Sequence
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
        help="A calibration from OpenCV, ROS, Kalibr, ORB-SLAM, KITTI, a ZED and more: see "
        "docs/cameras.md. Repeat it for several files, left before right.",
    ),
]
Focal = Annotated[
    float | None, typer.Option(help="A rectified pair's focal length in pixels, with --baseline.")
]
Baseline = Annotated[float | None, typer.Option(help="Metres between the two cameras.")]
Cameras = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Which two of a calibration's cameras took the images."),
]


def rig_from(
    calib: list[Path] | None,
    focal: float | None,
    baseline: float | None,
    cameras: str | None = None,
    inputs: Sequence[str | Path] = (),
) -> Rig | None:
    """The rig that the options describe. The paths of two `inputs` may name its cameras."""
    from playdepth.geometry import Rig

    if calib and focal is not None:
        raise InputError("--calib already gives the focal length. Leave out --focal.")
    if calib:
        from playdepth.formats.calibration import read_rig

        rig = read_rig(*calib, cameras=() if cameras is None else cameras)
        if len(inputs) == 2:
            rig = rig.for_paths(*map(str, inputs))
        return rig if baseline is None else rig.with_baseline(baseline)
    if cameras is not None:
        raise InputError("--cameras picks two cameras of a calibration. Give it with --calib.")
    if focal is not None and baseline is not None:
        return Rig.from_focal(focal, baseline)
    if focal is not None or baseline is not None:
        raise InputError("Metres need both --focal (pixels) and --baseline (metres), or --calib.")
    return None
