"""Training a network that a user brings, on our data, augmentation and losses."""

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.runtime.errors import InputError
from playdepth.training.augmentation.photometric import to_float
from playdepth.training.augmentation.stereo import augmented_pair
from playdepth.training.networks.losses import masked_mean
from playdepth.training.task import Batch, Example, Export, Settings, Task
from playdepth.training.tasks.mono import MonoOptions, MonoTask

_STRIDE = 32


class FullSize(nn.Module):
    """The user's network, with each of its maps as (B, C, H, W) at the size of its input."""

    def __init__(self, network: nn.Module, maps: int = 1) -> None:
        super().__init__()
        self.network, self.maps = network, maps

    def forward(self, image: Tensor, right: Tensor | None = None) -> tuple[Tensor, ...]:
        result = self.network(image) if right is None else self.network(image, right)
        maps = result if isinstance(result, tuple | list) else [result]
        are_maps = all(isinstance(each, Tensor) and each.ndim in (3, 4) for each in maps)
        maps = [each[:, None] if each.ndim == 3 else each for each in maps] if are_maps else []
        if len(maps) != self.maps or maps[0].shape[1] != 1:
            raise InputError(
                f"{type(self.network).__name__} must return {self.maps} map(s), the first of "
                "shape (B, 1, h, w) or (B, h, w). docs/training.md has an example."
            )
        size = image.shape[2:]
        return tuple(functional.interpolate(each.float(), size, mode="bilinear") for each in maps)


class CustomMonoOptions(MonoOptions):
    stride: PositiveInt = _STRIDE
    """In use, the network is given images whose sides this divides."""


class CustomMonoTask(MonoTask[CustomMonoOptions]):
    """The network takes (B, 3, H, W) RGB in [0, 1], and returns log depth."""

    Options = CustomMonoOptions

    def stride(self) -> int:
        return self.options.stride

    def adopt(self, network: nn.Module) -> nn.Module:
        return FullSize(network, len(self.heads))


class CustomStereoOptions(Settings):
    size: tuple[PositiveInt, PositiveInt] = (448, 320)
    stride: PositiveInt = _STRIDE


class CustomStereoTask(Task[CustomStereoOptions]):
    """The network takes a left and a right image, and returns disparity in their pixels."""

    Options = CustomStereoOptions
    views = 2
    layers = ("right", "depth", "disparity", "right_depth", "occluded")

    def adopt(self, network: nn.Module) -> nn.Module:
        return FullSize(network)

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        pair = augmented_pair(sample, self.options.size, rng)
        return pair and {"left": pair.left, "right": pair.right, "disparity": pair.disparity}

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        return batch | {side: to_float(batch[side]) for side in ("left", "right")}

    def loss(self, network: FullSize, batch: Batch) -> dict[str, Tensor]:
        [disparity] = network(batch["left"], batch["right"])
        known = batch["disparity"].isfinite()
        error = torch.where(known, disparity[:, 0] - batch["disparity"], 0)
        penalty = functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="none")
        return {
            "loss": masked_mean(penalty, known),
            "bad-2": 100 * masked_mean(error.abs() > 2, known),
        }

    def export(self) -> Export:
        (width, height), stride = self.options.size, self.options.stride
        return Export(
            inputs={side: torch.zeros(1, 3, height, width) for side in ("left", "right")},
            outputs=("disparity",),
            kind=Kind.AFFINE_INVERSE,
            size=f"sides that {stride} divides",
            dynamic={side: {2: "height", 3: "width"} for side in ("left", "right")},
            extra={"stride": stride},
        )
