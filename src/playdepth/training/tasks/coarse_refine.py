"""Training the stereo report's networks: CoarseNet first, and then RefineNet over it, frozen.

The networks regress depth, which holds for one rig only. So the target is the depth that the true
disparity would mean for a reference rig, and any pair with known disparity can be used.
"""

from typing import Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.models.network_input import fit_image
from playdepth.training.augmentation.photometric import cameras, through_cameras, to_float
from playdepth.training.augmentation.windows import Windows, fit_map, uniform
from playdepth.training.networks import losses
from playdepth.training.networks.coarse_refine import (
    INPUT_SIZE,
    OUTPUT_SIZE,
    CoarseNet,
    CoarseRefine,
    RefineNet,
)
from playdepth.training.pictures import depth_sheet
from playdepth.training.task import Batch, Example, Export, Settings, Task

Widths = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt]
_STAGES = ("coarse", "refined")
_CROP_DETAIL = 1.25  # examples are kept this much larger, so that a crop has detail to show


class CoarseRefineOptions(Settings):
    """The defaults are the exact network's. docs/training.md describes each."""

    widths: Widths = (96, 256, 384, 384, 256)
    hidden: PositiveInt = 4096
    dropout: float = Field(0.5, ge=0, lt=1)
    refine_width: int = Field(64, ge=2)
    residual: bool = True
    scale_weight: float = Field(0.5, ge=0, le=1)
    coarse_share: float = Field(0.6, gt=0, lt=1)
    focal_baseline: float = Field(100.0, gt=0)
    far: float = Field(1000.0, gt=0)
    crop: Literal["none", "centre", "random", "both"] = "both"
    smallest_crop: float = Field(0.7, gt=0, le=1)
    recolour: float = Field(0.0, ge=0, le=2)

    def unused(self) -> dict[str, bool]:
        return {"smallest_crop": self.crop == "none"}


class CoarseRefineTask(Task[CoarseRefineOptions]):
    Options = CoarseRefineOptions
    views = 2
    layers = ("right", "disparity")

    def __init__(self, options: CoarseRefineOptions) -> None:
        super().__init__(options)
        self.stage_ends = (options.coarse_share, 1.0)

    def network(self) -> CoarseRefine:
        options = self.options
        return CoarseRefine(
            CoarseNet(options.widths, options.hidden, options.dropout),
            RefineNet(options.refine_width, residual=options.residual),
        )

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        """The whole pair, squeezed to the network's shape as it will be at inference."""
        if sample.right is None or sample.disparity is None:
            return None
        size, map_size = INPUT_SIZE, OUTPUT_SIZE
        if training and self.options.crop != "none":
            size = (round(_CROP_DETAIL * size[0]), round(_CROP_DETAIL * size[1]))
            map_size = size
        disparity = fit_map(sample.disparity, map_size) * (INPUT_SIZE[0] / sample.left.shape[1])
        return {
            "left": fit_image(sample.left, size),
            "right": fit_image(sample.right, size),
            "disparity": disparity.astype(np.float16),
        }

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        options = self.options
        views = torch.cat([to_float(batch[side]) for side in ("left", "right")], dim=1)
        disparity = batch["disparity"][:, None].float()
        if training and options.crop != "none":
            share = uniform(views, options.smallest_crop, 1)
            chance = {"centre": 0.0, "both": 0.5, "random": 1.0}[options.crop]
            shift = (uniform(views, 0, 1) < chance).float()
            windows = Windows.random(share, shift=shift)
            views = windows.cut(views, INPUT_SIZE)
            # Enlarging a crop enlarges its disparities too.
            disparity = windows.cut(disparity, OUTPUT_SIZE, nearest=True) / share
        pair = torch.cat(views.split(3, dim=1), dim=2)  # stacked, so that both get one colouring
        if training and options.recolour:
            pair = through_cameras(pair, cameras(recolour=options.recolour))
        left, right = (
            v.contiguous(memory_format=torch.channels_last) for v in pair.chunk(2, dim=2)
        )
        log_depth, valid, _ = losses.log_depth(
            options.focal_baseline / disparity[:, 0], options.far
        )
        return {"left": left, "right": right, "log_depth": log_depth, "valid": valid}

    def loss(self, network: CoarseRefine, batch: Batch) -> dict[str, Tensor]:
        left, right = batch["left"], batch["right"]
        if self.stage == 0:
            return {"loss": self._error(network.coarse(left, right), batch)}
        network.coarse_net.eval()  # frozen: no dropout either
        with torch.no_grad():
            coarse = network.coarse(left, right)
        return {"loss": self._error(network.refined(left, right, coarse), batch)}

    def scores(self, network: CoarseRefine, batch: Batch) -> dict[str, Tensor]:
        errors = [self._error(each, batch) for each in network(batch["left"], batch["right"])]
        return {"loss": errors[self.stage], **dict(zip(_STAGES, errors, strict=True))}

    def pictures(self, network: CoarseRefine, batch: Batch) -> dict[str, Image]:
        truth = torch.where(batch["valid"], batch["log_depth"], torch.nan)
        predicted = network(batch["left"], batch["right"])
        return {"depth": depth_sheet(batch["left"][:, :, ::4, ::4], truth, *predicted)}

    def export(self) -> Export:
        width, height = INPUT_SIZE
        return Export(
            inputs={side: torch.zeros(1, 3, height, width) for side in ("left", "right")},
            outputs=_STAGES,
            kind=Kind.METRIC,
            size=f"fixed: {width}x{height}",
            extra={"input_size": INPUT_SIZE, "focal_baseline": self.options.focal_baseline},
        )

    def _error(self, predicted: Tensor, batch: Batch) -> Tensor:
        weight = self.options.scale_weight
        return losses.scale_invariant(predicted, batch["log_depth"], batch["valid"], weight)
