"""Training `refined`: real matching in the loaders, and a network that learns to mend it."""

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn import functional

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.stereo.levelling import level
from playdepth.stereo.matching.search_range import SearchRange
from playdepth.stereo.refinement.candidates import COUNT
from playdepth.stereo.refinement.features import (
    CHANNELS,
    INPUTS,
    PIXEL_CANDIDATES,
    STRIDE,
    network_inputs,
)
from playdepth.stereo.refinement.matches import gather_matches
from playdepth.training.augmentation.stereo import augmented_pair
from playdepth.training.networks.losses import masked_mean
from playdepth.training.networks.refined import Refiner, SoftArgmax, Stages
from playdepth.training.pictures import depth_sheet
from playdepth.training.settings import Settings
from playdepth.training.task import Batch, Example, Export, Task

_TENSORS = ("base", "offsets", "features")
_CORRECT_WITHIN = 1.0
"""Confidence is the chance of an error of no more than this many pixels."""


class RefinedOptions(Settings):
    widths: tuple[PositiveInt, ...] = Field((32, 48, 64, 96, 128), min_length=5, max_length=5)
    """Channels at 1/2 to 1/32 of the image's size."""
    blocks: tuple[NonNegativeInt, ...] = Field((1, 1, 2, 2), min_length=4, max_length=4)
    """Residual blocks at 1/4 to 1/32."""
    size: tuple[PositiveInt, PositiveInt] = (448, 320)
    """Width and height of a training crop."""
    occluded_weight: float = Field(0.3, ge=0)


class RefinedTask(Task[RefinedOptions]):
    Options = RefinedOptions
    views = 2
    inputs = (INPUTS,)
    layers = ("right", "depth", "disparity", "right_depth", "occluded")

    def network(self) -> Refiner:
        return Refiner(self.options.widths, self.options.blocks)

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        """Validation pairs get the same augmentation as training ones, from a fixed seed."""
        pair = augmented_pair(sample, self.options.size, rng)
        if pair is None:
            return None
        levelled = level(pair.left, pair.right, SearchRange(), threads=1)
        inputs = network_inputs(gather_matches(levelled, threads=1), threads=1)
        rows, columns = (2 * side for side in inputs["base"].shape[1:])
        padding = ((0, rows - len(pair.left)), (0, columns - pair.left.shape[1]))
        return inputs | {
            "disparity": np.pad(pair.disparity, padding, constant_values=np.nan),
            "occluded": np.pad(pair.occluded, padding),
        }

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        truth, occluded = (
            functional.pixel_unshuffle(batch[name][:, None].float(), 2)
            for name in ("disparity", "occluded")
        )
        known = truth.isfinite()
        return batch | {
            "features": batch["features"].contiguous(memory_format=torch.channels_last),
            "truth": torch.where(known, truth, 0),
            "known": known,
            "occluded": occluded,
        }

    def loss(self, network: Refiner, batch: Batch) -> dict[str, Tensor]:
        return self._terms(network.stages(*(batch[name] for name in _TENSORS)), batch)

    def scores(self, network: Refiner, batch: Batch) -> dict[str, Tensor]:
        stages = network.stages(*(batch[name] for name in _TENSORS))
        visible = batch["known"] & (batch["occluded"] == 0)
        error = (stages.disparity() - batch["truth"]).abs()
        before = (batch["base"] - batch["truth"][:, :1]).abs()
        return {
            "bad-1": 100 * masked_mean((error > 1).flatten(1, 2), visible.flatten(1, 2)),
            "bad-2": 100 * masked_mean((error > 2).flatten(1, 2), visible.flatten(1, 2)),
            "bad-2 before": 100 * masked_mean(before[:, 0] > 2, visible[:, 0]),
            "loss": self._terms(stages, batch)["loss"],
        }

    def pictures(self, network: Refiner, batch: Batch) -> dict[str, Image]:
        disparity, confidence, _ = network(*(batch[name] for name in _TENSORS))
        maps = (batch["truth"], batch["base"], disparity)
        return {"disparity": depth_sheet(confidence[:, :3], *(-each[:, 0] for each in maps))}

    def export(self) -> Export:
        shape = (3 * STRIDE, 5 * STRIDE)
        return Export(
            inputs={
                "base": torch.zeros(1, 1, *shape),
                "offsets": torch.zeros(1, COUNT + PIXEL_CANDIDATES, *shape, dtype=torch.int16),
                "features": torch.zeros(1, CHANNELS, *shape, dtype=torch.int8),
            },
            outputs=("disparity", "confidence", "occlusion"),
            kind=Kind.AFFINE_INVERSE,
            size=f"cells of 2x2 pixels, in multiples of {STRIDE}",
            dynamic={name: {2: "rows", 3: "columns"} for name in _TENSORS},
        )

    def _terms(self, stages: Stages, batch: Batch) -> dict[str, Tensor]:
        truth, known, occluded = batch["truth"], batch["known"].float(), batch["occluded"]
        weight = known * (1 - (1 - self.options.occluded_weight) * occluded)
        cell_truth, cell_weight = truth[:, :1], weight[:, :1]
        disparity = stages.disparity()
        correct = ((disparity.detach() - truth).abs() <= _CORRECT_WITHIN).float()
        cell_correct = ((stages.chosen.detach() - cell_truth).abs() <= _CORRECT_WITHIN).float()
        entropy = functional.binary_cross_entropy_with_logits
        terms = {
            "disparity": (weight * _penalty(disparity - truth)).mean(),
            "propagated": 0.3 * (cell_weight * _penalty(stages.propagated - cell_truth)).mean(),
            "chosen": 0.3 * (cell_weight * _penalty(stages.chosen - cell_truth)).mean(),
            "plane": 0.2 * (cell_weight * _penalty(stages.plane - cell_truth)).mean(),
            "plane_weight": 0.1 * entropy(stages.plane_weight_logit, cell_correct, known[:, :1]),
            "cells": 0.3
            * (cell_weight[:, 0] * _selection_loss(stages.cell_choice, truth[:, 0])).mean(),
            "pixels": 0.2 * (weight * _selection_loss(stages.pixel_choice, truth)).mean(),
            "confidence": 0.2 * entropy(stages.confidence_logit, correct, known),
            "occlusion": 0.1 * entropy(stages.occlusion_logit, occluded, known),
        }
        return {"loss": torch.stack(list(terms.values())).sum(), **terms}


def _penalty(error: Tensor) -> Tensor:
    """Grows ever more slowly, so that a blend of two surfaces is worse than a bet on one."""
    return (1.5 * error.abs()).log1p()


def _selection_loss(choice: SoftArgmax, truth: Tensor) -> Tensor:
    """Minus the log of the weight on candidates that are about as good as the best one."""
    penalties = _penalty(choice.candidates.detach() - truth.unsqueeze(-3))
    regret = (penalties - penalties.amin(-3, keepdim=True)).clamp(max=2.5)
    weights = choice.weights()
    return (weights.sum(-3) / (weights * (-regret.square()).exp()).sum(-3)).log()
