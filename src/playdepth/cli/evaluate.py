"""`playdepth eval`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from playdepth.cli import datasets
from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model's name or file.")],
    dataset: datasets.Location,
    output: shared.Folder = Path("eval-out"),
    images: Annotated[bool, typer.Option(help="Write an error image for each sample.")] = True,
    protocol: Annotated[
        str | None,
        typer.Option(
            help="For depth: all, nyu, kitti, kitti-stereo, make3d-c1, make3d-c2 or "
            "make3d-monodepth2. The dataset's own if unset."
        ),
    ] = None,
    align: Annotated[
        Literal["none", "median", "inverse", "log", "moments"] | None,
        typer.Option(help="How depth is fitted to the truth; by the model's kind if unset."),
    ] = None,
    max_depth: Annotated[float | None, typer.Option(help="The depth cap in metres.")] = None,
    min_disparity: Annotated[
        int | None, typer.Option(help="Stereo: the search range, found from each pair if unset.")
    ] = None,
    max_disparity: Annotated[int | None, typer.Option(help="Its near end, in pixels.")] = None,
    threads: shared.Threads = None,
    as_json: shared.AsJson = False,
    split: datasets.Split = None,
    limit: datasets.Limit = None,
    layout: datasets.Layout = None,
    depth_scale: datasets.DepthScale = None,
) -> None:
    """Score a model on a dataset, and write report.json and error images."""
    from playdepth.estimators.by_name import load
    from playdepth.evaluation import evaluate

    samples = datasets.select(dataset, split, limit, layout, depth_scale)
    options = shared.given(
        min_disparity=min_disparity, max_disparity=max_disparity, threads=threads
    )
    estimator = load(model, **options)
    with progress_bar("Samples", len(samples)) as show:
        report = evaluate(
            estimator,
            samples,
            protocol=protocol,
            align=align,
            max_depth=max_depth,
            error_images=output if images else None,
            progress=show,
        )
    if as_json:
        print(json.dumps(report.as_dict(), indent=2))
    else:
        for line in str(report).splitlines():
            shared.say(line)
    output.mkdir(parents=True, exist_ok=True)
    report.save(output / "report.json")
    if not as_json:
        print()
        shared.say(f"Wrote report.json{' and error images' if images else ''} to {output}")
