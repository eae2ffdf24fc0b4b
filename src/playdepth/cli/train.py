"""`playdepth train`."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import InputError, needs_extra


def command(
    recipe: Annotated[
        str, typer.Argument(help="A YAML file, or a preset such as gfd, refined or finetune.")
    ],
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER[=WEIGHT]", help="A dataset to train on. Repeat it to mix."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The run's folder.", show_default="runs/RECIPE"),
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A shipped model or a file to start from.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the weights and the data.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any key: batch=8, options.blocks=4."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Train a model and write it as one ONNX file. Run the same command again to resume."""
    from playdepth.models.modelfile import read_card
    from playdepth.training.recipe import read_recipe

    overrides = _parsed(changes or [])
    if steps is not None or minutes is not None:  # a budget given here replaces the recipe's
        overrides |= {"steps": steps, "minutes": minutes}
    given = {"data": [_source(text) for text in data or []], "init": init, "seed": seed}
    overrides |= {key: value for key, value in given.items() if value not in (None, [])}
    resolved = read_recipe(recipe, **overrides)
    with needs_extra("train"):
        from playdepth.training.run import train

    with progress_bar("Training") as show:
        log = logging.getLogger("playdepth.training")
        log.setLevel(logging.INFO)
        log.handlers = [logging.StreamHandler(sys.stderr)]
        model = train(resolved, output or Path("runs", Path(recipe).stem), progress=show)
    if model is None:
        return
    facts = read_card(model).training
    if as_json:
        print(json.dumps({"model": str(model), **facts}))
    else:
        print(f"Wrote {model} after {facts['steps']} steps in {facts['seconds']:.0f} s.")


def _source(text: str) -> dict[str, Any]:
    path, equals, weight = text.rpartition("=")
    return (
        {"path": path, "weight": weight} if equals and not Path(text).exists() else {"path": text}
    )


def _parsed(changes: list[str]) -> dict[str, Any]:
    from playdepth.formats.documents import parse_yaml

    overrides: dict[str, Any] = {}
    for change in changes:
        key, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as batch=8, not {change!r}.")
        value = parse_yaml(f"value: {text}", f"--set {change}")["value"]
        if key.startswith("options."):
            overrides.setdefault("options", {})[key.removeprefix("options.")] = value
        else:
            overrides[key] = value
    return overrides
