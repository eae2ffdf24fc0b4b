"""Training the network of "Playing for Depth", its baselines and the heads that it proposes."""

from typing import Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from playdepth.training.networks.baselines import DeepLabBody, UNetBody
from playdepth.training.networks.blocks import Upsampling
from playdepth.training.networks.gfd import DepthNetwork, ResidualBody
from playdepth.training.tasks.mono import MonoOptions, MonoTask


class GfdOptions(MonoOptions):
    """The defaults are the paper's. docs/training.md describes each."""

    body: Literal["residual", "unet", "deeplab"] = "residual"
    widths: tuple[PositiveInt, ...] = Field((256, 256, 256), min_length=2, max_length=7)
    blocks: int = Field(32, ge=0, le=256)
    dilations: tuple[PositiveInt, ...] = Field((1,), min_length=1)
    branch_scale: float = Field(0.1, gt=0)
    batch_norm: bool = False
    upsampling: Upsampling = "subpixel"
    standardize: bool = True

    def unused(self) -> dict[str, bool]:
        keys = ("dilations", "branch_scale", "batch_norm", "upsampling")
        unused = dict.fromkeys(keys, self.body != "residual") | {"blocks": self.body == "unet"}
        return super().unused() | unused


class GfdTask(MonoTask[GfdOptions]):
    Options = GfdOptions

    def network(self) -> DepthNetwork:
        options = self.options
        body: nn.Module
        if options.body == "unet":
            body = UNetBody(options.widths)
        elif options.body == "deeplab":
            body = DeepLabBody(options.widths, options.blocks)
        else:
            body = ResidualBody(
                options.widths,
                options.blocks,
                dilations=options.dilations,
                branch_scale=options.branch_scale,
                batch_norm=options.batch_norm,
                upsampling=options.upsampling,
            )
        return DepthNetwork(
            body,
            options.widths[0],
            standardize=options.standardize,
            normals=options.normals,
            classes=options.classes,
        )

    def stride(self) -> int:
        return 2 ** len(self.options.widths[1:])

    def _export_image(self) -> Tensor:
        return torch.zeros(1, 3, 193, 259)  # odd sides, so that the graph takes any size
