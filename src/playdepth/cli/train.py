"""`playdepth train`."""

import json
import logging
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playdepth.cli import depth_jobs as shared
from playdepth.cli.progress import progress_bar
from playdepth.runtime.errors import InputError, needs_extra

if TYPE_CHECKING:
    from playdepth.training.recipe import Recipe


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
    network: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:NAME|MODULE:NAME",
            help="For custom-mono and custom-stereo: your torch module, or what builds it.",
        ),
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

    sources = [_source(text) for text in data] if data else None
    given = shared.given(data=sources, init=init, seed=seed, steps=steps, minutes=minutes)
    changed = _parsed(changes or [])
    if twice := sorted(given.keys() & changed.keys()):
        raise InputError(f"Both --{twice[0]} and --set give {twice[0]}. Keep one.")
    # A budget given here replaces the recipe's.
    budget = {"steps": None, "minutes": None} if given.keys() & {"steps", "minutes"} else {}
    resolved = read_recipe(recipe, **budget | changed | given)
    if data and len(data) == 1 and resolved.data[0].weight:
        raise InputError("A weight has no effect on the only dataset. Add --data, or leave it out.")
    with needs_extra("train"):
        from playdepth.training.run import train
    _refuse_unused(resolved, changed)
    own = _imported(network) if network else None

    with progress_bar("Training") as show:
        log = logging.getLogger("playdepth.training")
        log.setLevel(logging.INFO)
        log.handlers = [logging.StreamHandler(sys.stderr)]
        folder = output or Path("runs", Path(recipe).stem)
        model = train(resolved, folder, network=own, progress=show)
    if model is None:
        return
    facts = read_card(model).training
    if as_json:
        print(json.dumps({"model": str(model), **facts}))
    else:
        print(f"Wrote {model} after {facts['steps']} steps in {facts['seconds']:.0f} s.")


def _refuse_unused(recipe: Recipe, changed: dict[str, Any]) -> None:
    from playdepth.training.tasks import make_task

    options = make_task(recipe.model, recipe.options).options
    idle = [key for key in changed if recipe.unused().get(key)]
    idle += [f"options.{key}" for key in changed.get("options", ()) if options.unused().get(key)]
    if idle:
        raise InputError(
            f"--set {idle[0]} has no effect with the recipe's other keys. Leave it out, or see "
            "in docs/training.md what it needs."
        )


def _imported(location: str) -> Any:
    """What `file.py:name` or `package.module:name` names. This runs the user's code."""
    source, _, name = location.rpartition(":")
    try:
        if not source.endswith(".py"):
            return resolve_name(f"{source}:{name}")
        sys.path.insert(0, str(Path(source).resolve().parent))  # for its own imports
        spec = spec_from_file_location("playdepth_user_network", source)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return getattr(module, name)
    except (ImportError, AttributeError, ValueError, FileNotFoundError) as error:
        raise InputError(
            f"Could not import {location} ({error}). Give FILE.py:NAME or MODULE:NAME."
        ) from error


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
