"""A whole run: from a recipe to a model file."""

import os
import platform
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.strategies import DDPStrategy
from torch import nn

from playdepth import __version__
from playdepth.estimators.by_name import model_path
from playdepth.models.card import Card
from playdepth.models.modelfile import read_card
from playdepth.runtime.errors import InputError, naming_a_full_disk
from playdepth.training.data import TrainingData
from playdepth.training.export import load_weights, write_model
from playdepth.training.folder import RunFolder
from playdepth.training.loop import Loop, LoopState, Progress
from playdepth.training.recipe import Recipe
from playdepth.training.task import Export, Task
from playdepth.training.tasks import make_task


def train(
    recipe: Recipe,
    folder: str | os.PathLike[str],
    *,
    network: nn.Module | Callable[[], nn.Module] | None = None,
    progress: Progress | None = None,
    data: TrainingData | None = None,
) -> Path | None:
    """Train in `folder`, or resume the run that is there, and return its model file.

    The custom presets need the user's `network`, or what builds it. Under DDP only the first
    process writes the file; the others return None.
    """
    task = make_task(recipe.model, recipe.options)
    recipe = recipe.model_copy(update={"options": task.options.model_dump(mode="json")})
    fabric = _launch(recipe)
    run = RunFolder(Path(folder), recipe, writer=fabric.is_global_zero)
    checkpoint = fabric.broadcast(run.read_checkpoint() if run.writer else None)

    torch.manual_seed(recipe.seed)
    if network is None:
        network = task.network()
    else:
        network = task.adopt(network if isinstance(network, nn.Module) else network())
    earlier = []
    if recipe.init:
        start = model_path(recipe.init)
        card = read_card(start)
        card.check(recipe.model, task.inputs, start)
        load_weights(network, start)
        earlier = card.data
    data = data or TrainingData(recipe, task, fabric.device)
    loop = Loop(recipe, task, network, fabric, run)
    if checkpoint:
        loop.restore(checkpoint)
    with naming_a_full_disk(run.path), run.writing(loop.status.step):
        status = loop.run(data, progress if run.writer else None)
        if not run.writer:
            return None
        export, sources = task.export(), [*earlier, *data.descriptions]
        card = _card(recipe, task, export, sources, _training(status, fabric))
        write_model(network, export, card, run.model, half=recipe.half)
    return run.model


def device_of(recipe: Recipe) -> str:
    if recipe.device == "cuda" and not torch.cuda.is_available():
        raise InputError("The recipe asks for a GPU, and torch finds none. Set device to cpu.")
    return "cuda" if recipe.device != "cpu" and torch.cuda.is_available() else "cpu"


def _launch(recipe: Recipe) -> Fabric:
    if recipe.processes * recipe.machines == 1:
        # Left to look for a cluster, Lightning would start MPI wherever it is installed.
        fabric = Fabric(accelerator=device_of(recipe), devices=1, plugins=LightningEnvironment())
    else:
        # A stage may leave part of the network untouched.
        strategy = DDPStrategy(find_unused_parameters=True)
        fabric = Fabric(
            accelerator=device_of(recipe),
            strategy=strategy,
            devices=recipe.processes,
            num_nodes=recipe.machines,
        )
    fabric.launch()
    return fabric


def _training(status: LoopState, fabric: Fabric) -> dict[str, Any]:
    if fabric.device.type == "cuda":
        hardware = torch.cuda.get_device_name(fabric.device)
    else:
        hardware = f"{platform.machine()} CPU, {torch.get_num_threads()} threads"
    facts = asdict(status)
    return {
        "steps": status.step,
        "seconds": round(status.seconds, 1),
        **{key: facts[key] for key in ("skipped", "kept_step", "scores")},
        "hardware": hardware,
        "processes": fabric.world_size,
        "versions": {"playdepth": __version__, "torch": str(torch.__version__)},
    }


def _card(
    recipe: Recipe,
    task: Task[Any],
    export: Export,
    data: list[dict[str, Any]],
    training: dict[str, Any],
) -> Card:
    # The file will travel, so it names folders but not where they were.
    public = recipe.model_dump(mode="json", exclude={"options", "licence"})
    for source in public["data"]:
        source["path"] = Path(source["path"]).name
    public["init"] = recipe.init and Path(recipe.init).name
    return Card(
        model=recipe.model,
        views=task.views,
        kind=export.kind,
        size=export.size,
        inputs=task.inputs,
        options=recipe.options,
        extra=dict(export.extra),
        recipe=public,
        data=data,
        training=training,
        licence=recipe.licence,
    )
