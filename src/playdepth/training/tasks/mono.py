"""How "Playing for Depth" trains a single-image network, whichever network that is."""

from abc import abstractmethod
from typing import Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.training.augmentation import photometric
from playdepth.training.augmentation.windows import Windows, single_view, uniform
from playdepth.training.networks import losses
from playdepth.training.networks.targets import Target, normalised
from playdepth.training.pictures import depth_sheet
from playdepth.training.task import Batch, Example, Export, Settings, Task

_KINDS = {"log": Kind.SCALE, "standardized": Kind.AFFINE_LOG, "equalized": Kind.ORDINAL}
_UNKNOWN_CLASS = 255


class MonoOptions(Settings):
    """The defaults are the paper's. docs/training.md describes each."""

    normals: bool = False
    classes: int = Field(0, ge=0, le=_UNKNOWN_CLASS)

    target: Target = "log"
    far: float = Field(1000.0, gt=0)
    root: bool = False
    alpha: float = Field(0.5, ge=0)
    gradient_scales: int = Field(4, ge=1, le=8)
    gradient_power: Literal[1, 2] = 2
    head_weight: float = Field(0.25, ge=0)

    size: tuple[PositiveInt, PositiveInt] = (256, 256)
    zoom: int = Field(30, ge=0)
    flip: bool = True
    recolour: float = Field(0.0, ge=0, le=2)
    blur: float = Field(0.0, ge=0, le=16)
    blur_chance: float = Field(0.3, ge=0, le=1)
    noise: float = Field(0.0, ge=0)
    border: float = Field(0.0, ge=0, le=0.25)

    def unused(self) -> dict[str, bool]:
        return {
            "head_weight": not (self.normals or self.classes),
            "gradient_scales": not self.alpha,
            "gradient_power": not self.alpha,
            "blur_chance": not self.blur,
        }


class MonoTask[OptionsT: MonoOptions](Task[OptionsT]):
    """The network returns a (B, C, H, W) map for each of `heads`."""

    views = 1

    def __init__(self, options: OptionsT) -> None:
        super().__init__(options)
        heads = {"depth": True, "normals": options.normals, "classes": options.classes}
        self.layers = self.heads = tuple(name for name, wanted in heads.items() if wanted)

    @abstractmethod
    def stride(self) -> int:
        """What divides the sides of the network's input, in use."""

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        """The frame at the closest zoom; `prepare` cuts each step's window from it."""
        width, height = self.options.size
        scale = 1 + self.options.zoom / min(width, height) if training else 1
        size = (round(width * scale), round(height * scale))
        example = single_view(sample, size, rng if training else None, *self.heads[1:])
        # Frames that lack a head's layer still train the others.
        if example and self.options.normals:
            normals = example.get("normals", np.zeros((size[1], size[0], 3)))
            example["normals"] = np.nan_to_num(normals).astype(np.float16)
        if example and self.options.classes:
            example.setdefault("classes", np.full(size[::-1], _UNKNOWN_CLASS, np.uint8))
        return example

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        image, intrinsics = photometric.to_float(batch["image"]), batch["intrinsics"]
        shape = (*batch["depth"].shape, -1)
        maps = {name: batch[name].reshape(shape).permute(0, 3, 1, 2) for name in self.heads}
        if training:
            image, maps, intrinsics = self._moved(image, maps, intrinsics)
            image = self._photographed(image)
        log_depth, valid, sky = losses.log_depth(maps["depth"][:, 0], self.options.far)
        return maps | {
            "image": image.contiguous(memory_format=torch.channels_last),
            "intrinsics": intrinsics,
            "log_depth": log_depth,
            "target": normalised(log_depth, valid, sky, self.options.target),
            "valid": valid,
            "sky": sky,
        }

    def loss(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return self._terms(network(batch["image"]), batch)

    def scores(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        outputs = network(batch["image"])
        scores = self._terms(outputs, batch)
        if self.options.target == "log":
            solid = batch["valid"] & ~batch["sky"]
            residual = outputs[0][:, 0] - batch["log_depth"]
            error = (residual - losses.image_mean(residual, solid)).expm1().abs()
            scores["absrel"] = losses.masked_mean(error, solid)
        return scores

    def pictures(self, network: nn.Module, batch: Batch) -> dict[str, Image]:
        truth = torch.where(batch["valid"], batch["target"], torch.nan)
        return {"depth": depth_sheet(batch["image"], truth, network(batch["image"])[0][:, 0])}

    def export(self) -> Export:
        short = min(self.options.size)
        return Export(
            inputs={"image": self._export_image()},
            outputs=("log_depth", *self.heads[1:]),
            kind=_KINDS[self.options.target],
            size=f"any; trained with a short side of {short}",
            dynamic={"image": {2: "height", 3: "width"}},
            extra={"short_side": short, "stride": self.stride()},
        )

    def _export_image(self) -> Tensor:
        return torch.zeros(1, 3, *self.options.size[::-1])

    def _moved(
        self, image: Tensor, maps: Batch, intrinsics: Tensor
    ) -> tuple[Tensor, Batch, Tensor]:
        """Zoom, crop and flip. The camera changes, and depth along its axis does not."""
        options, size, short = self.options, self.options.size, min(self.options.size)
        share = short / uniform(image, short, short + options.zoom)
        windows = Windows.random(share, flips=0.5 * options.flip)
        maps = {name: windows.cut(layer, size, nearest=True) for name, layer in maps.items()}
        if options.normals:
            maps["normals"][:, :1] *= windows.share[:, :1].sign()
        return windows.cut(image, size), maps, windows.intrinsics(intrinsics)

    def _photographed(self, image: Tensor) -> Tensor:
        options = self.options
        if options.recolour or options.blur or options.noise:
            effects = options.model_dump(include={"recolour", "blur", "blur_chance", "noise"})
            image = photometric.through_cameras(image, photometric.cameras(**effects))
        return photometric.add_border(image, options.border) if options.border else image

    def _terms(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        options, heads = self.options, dict(zip(self.heads, outputs, strict=True))
        maps = (heads["depth"][:, 0].float(), batch["target"], batch["valid"])
        terms = {"scale_invariant": losses.scale_invariant(*maps, root=options.root)}
        loss = terms["scale_invariant"]
        if options.alpha:
            terms["gradient_matching"] = losses.gradient_matching(
                *maps, scales=options.gradient_scales, power=options.gradient_power
            )
            loss = loss + options.alpha * terms["gradient_matching"]
        if options.normals:
            terms["normals"] = losses.normal_loss(heads["normals"], batch["normals"])
            loss = loss + options.head_weight * terms["normals"]
        if options.classes:
            terms["classes"] = losses.class_loss(heads["classes"], batch["classes"][:, 0])
            loss = loss + options.head_weight * terms["classes"]
        return {"loss": loss, **terms}
