"""`playdepth eval`."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from playdepth.cli import datasets
from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import InputError


def command(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL [MODEL]",
            help="A model's name or file, or a folder of saved predictions. Two are compared.",
        ),
    ],
    dataset: datasets.Location,
    output: shared.Folder = Path("eval-out"),
    images: Annotated[bool, typer.Option(help="Write an error image for each sample.")] = True,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            help="What a folder's maps hold: metric, scale, affine-inverse (larger is nearer), "
            "affine-log, ordinal or disparity. Give it twice if two folders differ."
        ),
    ] = None,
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
    """Score a model on a dataset, or compare two, and write report.json and error images."""
    from playdepth.estimators.by_name import load
    from playdepth.evaluation import compare, evaluate
    from playdepth.evaluation.plain import SavedPredictions
    from playdepth.evaluation.run import holds_predictions
    from playdepth.runtime.atomic import drafting, remove_drafts
    from playdepth.runtime.ownership import Claim

    if len(models) > 2:
        raise InputError(f"Give one model or two, and then the dataset, not {len(models)} models.")
    saved = [holds_predictions(model) for model in models]
    kinds = _kind_of_each(saved, kind or [])
    search = shared.given(min_disparity=min_disparity, max_disparity=max_disparity)
    options = search | shared.given(threads=threads)
    if options and all(saved):
        option = next(iter(options)).replace("_", "-")
        raise InputError(f"--{option} has no effect on saved predictions. Leave it out.")
    samples = datasets.select(dataset, split, limit, layout, depth_scale)
    rules = shared.given(protocol=protocol, align=align, max_depth=max_depth)
    selection = str(dataset.resolve()), split, limit, layout, depth_scale
    owner = [_identity(model) for model in models], kind, search, selection, rules

    scored: list[Any] = list(models)
    for number, model in enumerate(models):
        if not saved[number]:
            scored[number] = load(model, **options)
        elif depth_scale:  # PNGs are then in the unit of the truth
            scored[number] = SavedPredictions(Path(model), kinds[number], depth_scale)
            kinds[number] = None
    remove_drafts(output, idle_seconds=3600)
    with drafting(output) as draft:
        with progress_bar("Samples", len(samples)) as show:
            settings = rules | shared.given(error_images=draft if images else None, progress=show)
            result = (
                compare(scored[0], scored[1], samples, kinds=(kinds[0], kinds[1]), **settings)
                if len(scored) == 2
                else evaluate(scored[0], samples, kind=kinds[0], **settings)
            )
        result.save(draft / "report.json")
        published = Claim(output, "report", owner).publish(draft)
    wrote = f"Wrote {output / published.name}.json{' and error images' * images}"
    if as_json:
        print(json.dumps(result.as_dict(), indent=2))
        if published.name != "report":
            shared.say(wrote, sys.stderr)
    else:
        for line in [*str(result).splitlines(), "", wrote]:
            shared.say(line)


def _kind_of_each(saved: list[bool], kinds: list[str]) -> list[str | None]:
    """The `kinds` go to the folders in order, and a single one to them all."""
    if len(kinds) > sum(saved):
        raise InputError("--kind is for a folder of saved predictions. A model states its own.")
    remaining = iter(kinds * 2)
    return [next(remaining, None) if is_saved else None for is_saved in saved]


def _identity(model: str) -> object:
    """What tells a model from all others. A file that was trained again is another model."""
    from playdepth.estimators.by_name import MODELS

    path = Path(model)
    if model in MODELS or not path.exists():
        return model
    return str(path.resolve()), path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
