"""What share of a CPU training step goes into loading its data."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from playdepth.world.frames import render_frames

from playdepth.datasets import DatasetWriter
from playdepth.training.data import TrainingData
from playdepth.training.recipe import read_recipe
from playdepth.training.tasks import make_task
from playdepth.world.settings import Settings

STEPS = 3


def main() -> None:
    print("| preset | step, ms | reading, ms | augmenting, ms | share of the step |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, DatasetWriter(Path(folder), {}) as writer:
        for sample in render_frames(replace(Settings(), labels=False), range(16)):
            writer.append(sample)
        for preset in ("gfd", "coarse-refine"):
            reading, augmenting, learning = _milliseconds(preset, Path(folder))
            step = reading + augmenting + learning
            times = " | ".join(f"{each:.0f}" for each in (step, reading, augmenting))
            print(f"| `{preset}` | {times} | {(reading + augmenting) / step:.0%} |")


def _milliseconds(preset: str, folder: Path) -> list[float]:
    """The three parts of a step, with no loader process to hide the reading."""
    recipe = read_recipe(preset, data=folder, workers=0)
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
