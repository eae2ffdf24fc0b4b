"""What share of a CPU training step goes into loading its data."""

import tempfile
import time
from pathlib import Path

import torch

from benchmarks.tables import print_table
from playdepth.training.data import TrainingData
from playdepth.training.recipe import read_recipe
from playdepth.training.tasks import make_task
from playdepth.world.job import generate
from playdepth.world.settings import Settings

STEPS = 3
PRESETS = {"gfd": {}, "coarse-refine": {}, "refined-cpu": {}, "dino": {"batch": 2, "hold": False}}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(folder, 16, Settings(labels=False), workers=1)
        headings = ["preset", "step, ms", "reading, ms", "augmenting, ms", "share of the step"]
        print_table(headings, (_row(preset, Path(folder)) for preset in PRESETS))


def _row(preset: str, folder: Path) -> list[str]:
    reading, augmenting, learning = _milliseconds(preset, folder)
    step = reading + augmenting + learning
    times = [f"{each:.0f}" for each in (step, reading, augmenting)]
    return [f"`{preset}`", *times, f"{(reading + augmenting) / step:.0%}"]


def _milliseconds(preset: str, folder: Path) -> list[float]:
    """The three parts of a step, with no loader process to hide the reading."""
    recipe = read_recipe(preset, data=folder, workers=0, **PRESETS[preset])
    task = make_task(recipe.model, recipe.options)
    network = task.network()
    optimizer = torch.optim.AdamW(network.parameters(), recipe.rate, fused=True)
    batches = TrainingData(recipe, task, torch.device("cpu")).batches(recipe, 0)
    marks = []
    for _ in range(1 + STEPS):
        start = time.perf_counter()
        batch = next(batches)
        read = time.perf_counter()
        batch = task.prepare(batch, training=True)
        augmented = time.perf_counter()
        optimizer.zero_grad()
        task.loss(network, batch)["loss"].backward()
        optimizer.step()
        marks.append((read - start, augmented - read, time.perf_counter() - augmented))
    return (1000 * torch.tensor(marks[1:]).mean(0)).tolist()


if __name__ == "__main__":
    main()
