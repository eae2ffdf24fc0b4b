"""`playdepth mono`."""

from pathlib import Path
from typing import Annotated

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.runtime.errors import InputError

_METRES = "Metres"
_DEPTH_FORM, _LENGTH_FORM = "X,Y,METRES", "X1,Y1,X2,Y2,METRES"


def command(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Photos, videos, folders, camera:0 or a URL."),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="dino, gfd, depth-anything, a model file, or a Hugging Face name or folder.",
        ),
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
    from playdepth.outputs.scale import KnownScale
    from playdepth.sources.interface import Reading

    depths = [_numbers(text, "--known-depth", _DEPTH_FORM) for text in known_depth or ()]
    length = None
    if known_length is not None:
        x1, y1, x2, y2, metres = _numbers(known_length, "--known-length", _LENGTH_FORM)
        length = (x1, y1), (x2, y2), metres
    job = Job(
        model or DEFAULT_MONO,
        Reading(views=1, fov=fov),
        folder=output,
        options=shared.given(threads=threads, encoder=encoder and encoder.absolute()),
        layers=tuple(save or ()),
        min_confidence=min_confidence,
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
