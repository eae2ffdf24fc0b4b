"""`playdepth import`: other tools' dumps to a dataset."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from playdepth.cli.progress import progress_bar


def command(
    format_name: Annotated[
        str, typer.Argument(metavar="FORMAT", help="gtav, reshade, carla, airsim or raw.")
    ],
    source: Annotated[Path, typer.Argument(help="The folder of dumps, with its subfolders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The dataset's folder.")],
    near: Annotated[float | None, typer.Option(help="The near plane, in metres.")] = None,
    far: Annotated[
        float | None, typer.Option(help="The far plane, in metres; for AirSim, where sky starts.")
    ] = None,
    reversed_z: Annotated[
        bool | None,
        typer.Option("--reversed/--no-reversed", help="Near stores 1. Default: from the values."),
    ] = None,
    bottom_up: Annotated[
        bool, typer.Option("--bottom-up", help="The depth is upside down.")
    ] = False,
    fov: Annotated[float | None, typer.Option(help="Horizontal field of view in degrees.")] = None,
    distance: Annotated[
        str | None, typer.Option(help="AirSim: planar or ray. Default: from names and values.")
    ] = None,
    reshade_far: Annotated[
        float | None, typer.Option(help="ReShade's far plane setting, if it was not 1000.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Turn dumps from GTA V, ReShade, CARLA, AirSim or any z-buffer into a dataset."""
    from playdepth.capture.importers.run import import_dumps

    with progress_bar("Importing") as show:
        report = import_dumps(
            format_name,
            source,
            output,
            progress=show,
            near=near,
            far=far,
            reversed=reversed_z,
            bottom_up=bottom_up or None,
            fov=fov,
            distance=distance,
            reshade_far=reshade_far,
        )
    if as_json:
        print(json.dumps(asdict(report)))
        return
    print(
        f"Imported {report.added} frames; {output} holds {report.frames}.", *report.notes, sep="\n"
    )
    for fault, count in report.suspect.items():
        print(f"{count} look faulty ({fault}). To see them: playdepth inspect {output}")
