"""`playdepth stereo`."""

from typing import Annotated, Literal

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli import picture_options as pictures
from playdepth.cli import rigs
from playdepth.cli import robot_options as robots

# The parser's own refusal would repeat an extra argument, with any password in it.
SETTINGS = {"allow_extra_args": True}


def command(
    context: typer.Context,
    left: Annotated[
        str,
        typer.Argument(
            metavar="LEFT",
            help="The left image, video or folder. Or both views in one: a side-by-side, "
            "over-under or MPO file, a bag, a folder, camera:0 or a stream's URL.",
        ),
    ],
    right: Annotated[str | None, typer.Argument(metavar="RIGHT", help="The right one.")] = None,
    calib: rigs.Calib = None,
    cameras: rigs.Cameras = None,
    focal: rigs.Focal = None,
    baseline: rigs.Baseline = None,
    fov: shared.Fov = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="refined, sgm, ssd, coarse-refine or a model file."),
    ] = None,
    output: shared.Folder = shared.DEFAULT_FOLDER,
    save: shared.Save = None,
    min_confidence: shared.MinConfidence = None,
    min_disparity: Annotated[
        int | None, typer.Option(help="The search range's far end; found from the pair if unset.")
    ] = None,
    max_disparity: Annotated[int | None, typer.Option(help="Its near end, in pixels.")] = None,
    layout: Annotated[
        Literal["side-by-side", "over-under", "half-side-by-side", "half-over-under", "anaglyph"]
        | None,
        typer.Option(
            metavar="LAYOUT",
            help="side-by-side, over-under, half-side-by-side, half-over-under or anaglyph; "
            "guessed if unset.",
        ),
    ] = None,
    checks: Annotated[
        bool, typer.Option(help="Notice and repair swapped, drifted and unrelated views.")
    ] = True,
    triangles: pictures.Triangles = None,
    fill: pictures.Fill = None,
    near: pictures.Near = None,
    far: pictures.Far = None,
    tone: pictures.Tone = None,
    strength: pictures.Strength = None,
    eye_distance: pictures.EyeDistance = None,
    motion: pictures.Motion = None,
    seconds: pictures.Seconds = None,
    topics: robots.Topics = None,
    heights: robots.Heights = None,
    max_range: robots.MaxRange = None,
    voxel: robots.Voxel = None,
    mounting: robots.Mounting = None,
    threads: shared.Threads = None,
    as_json: shared.AsJson = False,
    sequence: shared.Sequence = False,
    smooth: shared.Smooth = None,
    frames: shared.Frames = None,
    redo: shared.Redo = False,
    workers: shared.Workers = 1,
    ray: shared.Ray = None,
) -> None:
    """Depth from stereo pairs, folders, video, bags or a camera."""
    from playdepth.estimators.by_name import DEFAULT_STEREO
    from playdepth.formats.pairs import Layout
    from playdepth.outputs.job import Job
    from playdepth.results.options import Options
    from playdepth.sources.interface import Reading

    if context.args:
        raise typer.BadParameter("Give one or two inputs. For many pairs, give their folders.")
    rig = rigs.rig_from(calib, focal, baseline, cameras, [left, right] if right else ())
    job = Job(
        model or DEFAULT_STEREO,
        Reading(2, rig, fov, Layout(layout) if layout else None, robots.topics_from(topics)),
        folder=output,
        options=shared.given(
            min_disparity=min_disparity,
            max_disparity=max_disparity,
            threads=threads,
            checks=None if checks else False,
        ),
        layers=tuple(save or ()),
        layer_options=Options.among(context.params),
        smooth=smooth,
        max_frames=frames,
    )
    inputs = [left] if right is None else [left, right]
    shared.run_batch(
        job, inputs, sequence=sequence, as_json=as_json, redo=redo, workers=workers, ray=ray
    )
