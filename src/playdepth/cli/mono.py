"""`playdepth mono`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli import picture_options as pictures
from playdepth.cli import robot_options as robots
from playdepth.runtime.errors import InputError

_METRES = "Metres"
_DEPTH_FORM, _LENGTH_FORM = "X,Y,METRES", "X1,Y1,X2,Y2,METRES"


def command(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Photos, videos, bags, folders, camera:0 or a URL."
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="dino, gfd, depth-anything, a model file, or a Hugging Face name or folder.",
        ),
    ] = None,
    depth: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Your own depth map, in place of a model's."),
    ] = None,
    depth_is: Annotated[
        Literal["metres", "millimetres", "relative", "inverse"] | None,
        typer.Option(help="What that map holds; judged from the file if unset."),
    ] = None,
    output: shared.Folder = shared.DEFAULT_FOLDER,
    save: shared.Save = None,
    fov: shared.Fov = None,
    min_confidence: shared.MinConfidence = None,
    known_depth: Annotated[
        list[str] | None,
        typer.Option(
            metavar=_DEPTH_FORM,
            help="How far ahead of the camera a pixel is. Repeatable.",
            rich_help_panel=_METRES,
        ),
    ] = None,
    known_length: Annotated[
        str | None,
        typer.Option(
            metavar=_LENGTH_FORM,
            help="How far apart two pixels' points are, such as a door's top and bottom.",
            rich_help_panel=_METRES,
        ),
    ] = None,
    sparse_depth: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE|DIR",
            help="Depth for some pixels: floats in metres (NPY, PFM, EXR), or integers in "
            "millimetres (PNG, NPY).",
            rich_help_panel=_METRES,
        ),
    ] = None,
    encoder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A local copy of dino's encoder, instead of the Hub's."),
    ] = None,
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
    """Depth from single photos, folders or video."""
    from playdepth.estimators.by_name import DEFAULT_MONO
    from playdepth.outputs.job import Job
    from playdepth.outputs.own_depth import OwnDepth
    from playdepth.outputs.scale import KnownScale
    from playdepth.results.options import Options
    from playdepth.sources.interface import Reading

    if depth is None and depth_is:
        raise InputError("--depth-is has no effect without --depth. Leave it out.")
    if depth and (idle := shared.given(model=model, encoder=encoder, threads=threads)):
        raise InputError(f"--{min(idle)} has no effect beside --depth, which runs no model.")
    depths = [_numbers(text, "--known-depth", _DEPTH_FORM) for text in known_depth or ()]
    length = None
    if known_length is not None:
        x1, y1, x2, y2, metres = _numbers(known_length, "--known-length", _LENGTH_FORM)
        length = (x1, y1), (x2, y2), metres
    job = Job(
        str(depth or model or DEFAULT_MONO),
        Reading(views=1, fov=fov, topics=robots.topics_from(topics)),
        folder=output,
        options=shared.given(threads=threads, encoder=encoder and encoder.absolute()),
        layers=tuple(save or ()),
        layer_options=Options.among(context.params),
        own_depth=OwnDepth(depth, depth_is) if depth else None,
        scale=KnownScale({(x, y): metres for x, y, metres in depths}, length, sparse_depth),
        smooth=smooth,
        max_frames=frames,
    )
    shared.run_batch(
        job, inputs, sequence=sequence, as_json=as_json, redo=redo, workers=workers, ray=ray
    )


def _numbers(text: str, option: str, form: str) -> list[float]:
    try:
        numbers = [float(number) for number in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")):
        raise InputError(f"{option} takes {form}, not {text!r}.")
    return numbers
