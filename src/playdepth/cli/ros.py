"""`playdepth ros`."""

from typing import Annotated

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli import rigs
from playdepth.cli import robot_options as robots
from playdepth.runtime.errors import InputError, PlaydepthError

SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}  # for --ros-args


def command(
    context: typer.Context,
    topics: Annotated[
        str | None,
        typer.Option(
            metavar="LEFT,RIGHT",
            help="Raw, rectified or compressed images; left/image_rect,right/image_rect if unset.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="A stereo model, as for `playdepth stereo`.")
    ] = "sgm",
    calib: rigs.Calib = None,
    cameras: rigs.Cameras = None,
    focal: rigs.Focal = None,
    baseline: rigs.Baseline = None,
    min_confidence: shared.MinConfidence = None,
    heights: robots.Heights = None,
    max_range: robots.MaxRange = None,
    voxel: robots.Voxel = None,
    mounting: robots.Mounting = None,
    threads: shared.Threads = None,
) -> None:
    """A ROS 2 node in place of stereo_image_proc. Put ROS's own options last, after --ros-args."""
    from playdepth.estimators.by_name import load
    from playdepth.results.options import Options
    from playdepth.sources.interface import Reading
    from playdepth.video.stream import Stream

    if context.args and context.args[0] != "--ros-args":
        raise typer.BadParameter(f"There is no option {context.args[0]}. ROS's follow --ros-args.")
    images, options = robots.topics_from(topics), Options.among(context.params)
    if images and (len(images) != 2 or images[0] == images[1]):
        raise InputError(f"--topics takes LEFT,RIGHT, not {topics!r}.")
    rig = rigs.rig_from(calib, focal, baseline, cameras, images)
    try:
        from playdepth.ros.node import run
    except ImportError as error:  # ROS is not sourced, or was built for another Python
        raise PlaydepthError(
            f"This Python cannot import {error.name}. Source the setup.bash of a ROS 2 that was "
            "built for it: docs/ros.md says which, and what to do on an older robot."
        ) from error
    stream = Stream(load(model, **shared.given(threads=threads)))
    if stream.model.views != 2:
        raise InputError(f"{model} is a single-image model. The node needs a stereo one.")
    run(stream, Reading(2, rig, topics=images), options, context.args)
