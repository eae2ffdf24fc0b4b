"""How far a run has come, and the learning rate there."""

import math
from bisect import bisect_right

from playdepth.training.recipe import Recipe


def progress(recipe: Recipe, step: int, seconds: float) -> float:
    """The share of the budget that is spent: 1 ends the run."""
    by_steps = step / recipe.steps if recipe.steps else 0.0
    by_time = seconds / (60 * recipe.minutes) if recipe.minutes else 0.0
    return min(max(by_steps, by_time), 1.0)


def stage_at(done: float, stage_ends: tuple[float, ...]) -> tuple[int, float]:
    """The stage at progress `done`, and the progress within it."""
    stage = min(bisect_right(stage_ends, done), len(stage_ends) - 1)
    start = stage_ends[stage - 1] if stage else 0.0
    return stage, (done - start) / (stage_ends[stage] - start)


def learning_rate(recipe: Recipe, done: float) -> float:
    """The rate at progress `done` through a stage."""
    rising = min(0.01 + done / recipe.warmup, 1.0) if recipe.warmup else 1.0
    match recipe.schedule:
        case "cosine":
            falling = (1 + math.cos(math.pi * done)) / 2
        case "step":
            falling = recipe.decay ** math.floor(done / recipe.decay_every + 1e-9)
        case "constant":
            falling = 1.0
    return recipe.rate * rising * falling
