"""`playdepth export`: a dataset in another tool's layout."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from playdepth.cli import datasets
from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar


def command(
    dataset: datasets.Location,
    format_name: Annotated[
        Literal["kitti", "sceneflow", "middlebury", "webdataset"],
        typer.Option("--as", case_sensitive=False, help="All but webdataset take pairs only."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")
    ],
    as_json: shared.AsJson = False,
    split: datasets.Split = None,
    limit: datasets.Limit = None,
    layout: datasets.Layout = None,
    depth_scale: datasets.DepthScale = None,
) -> None:
    """Write a dataset in KITTI's, SceneFlow's or Middlebury's layout, or as WebDataset shards."""
    from playdepth.datasets.export import export

    samples = datasets.select(dataset, split, limit, layout, depth_scale)
    with progress_bar("Exporting", len(samples)) as show:
        report = export(samples, format_name, output, progress=show)
    if as_json:
        print(json.dumps(asdict(report) | {"notes": samples.notes}))
        return
    remarks = (f"{remark} ({count} frames)" for remark, count in report.remarks.items())
    for line in f"Exported {report.frames} frames to {output}.", *samples.notes, *remarks:
        shared.say(line)
