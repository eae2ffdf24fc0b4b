"""Training "Playing for Depth", its baselines and the heads that it proposes."""

from typing import Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.models.network_input import fit_image
from playdepth.training import augment
from playdepth.training.frames import covering_window, fit_map
from playdepth.training.networks import losses
from playdepth.training.networks.baselines import DeepLabBody, UNetBody
from playdepth.training.networks.blocks import Upsampling
from playdepth.training.networks.gfd import DepthNetwork, ResidualBody
from playdepth.training.networks.targets import Target, normalised
from playdepth.training.pictures import depth_sheet
from playdepth.training.task import Batch, Example, Export, Settings, Task

_KINDS = {"log": Kind.SCALE, "standardized": Kind.AFFINE_LOG, "equalized": Kind.ORDINAL}
_UNKNOWN_CLASS = 255


class GfdOptions(Settings):
    """The defaults are the paper's. docs/training.md describes each."""

    body: Literal["residual", "unet", "deeplab"] = "residual"
    widths: tuple[PositiveInt, ...] = Field((256, 256, 256), min_length=2, max_length=7)
    blocks: int = Field(32, ge=0, le=256)
    dilations: tuple[PositiveInt, ...] = Field((1,), min_length=1)
    branch_scale: float = Field(0.1, gt=0)
    batch_norm: bool = False
    upsampling: Upsampling = "subpixel"
    standardize: bool = True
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


class GfdTask(Task[GfdOptions]):
    Options = GfdOptions
    views = 1

    def __init__(self, options: GfdOptions) -> None:
        super().__init__(options)
        heads = {"depth": True, "normals": options.normals, "classes": options.classes}
        self.layers = self.heads = tuple(name for name, wanted in heads.items() if wanted)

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

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        """The frame at the closest zoom; `prepare` cuts each step's window from it."""
        if sample.depth is None or sample.kind not in (Kind.METRIC, Kind.SCALE):
            return None
        width, height = self.options.size
        scale = 1 + self.options.zoom / min(width, height) if training else 1
        size = (round(width * scale), round(height * scale))
        window = covering_window(sample.left, size, rng if training else None)
        with np.errstate(over="ignore"):  # past 65 km is as good as sky
            depth = fit_map(sample.depth[window], size).astype(np.float16)
        example: Example = {"image": fit_image(sample.left[window], size), "depth": depth}
        # Frames that lack a head's layer still train the others.
        if self.options.normals:
            example["normals"] = np.zeros((*depth.shape, 3), np.float16)
            if sample.normals is not None:
                example["normals"][:] = np.nan_to_num(fit_map(sample.normals[window], size))
        if self.options.classes:
            example["classes"] = np.full(depth.shape, _UNKNOWN_CLASS, np.uint8)
            if sample.classes is not None:
                example["classes"][:] = fit_map(sample.classes[window], size)
        return example

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        image = augment.to_float(batch["image"])
        shape = (*batch["depth"].shape, -1)
        maps = {name: batch[name].reshape(shape).permute(0, 3, 1, 2) for name in self.heads}
        if training:
            image, maps = self._moved(image, maps)
            image = self._photographed(image)
        log_depth, valid, sky = losses.log_depth(maps["depth"][:, 0], self.options.far)
        return maps | {
            "image": image.contiguous(memory_format=torch.channels_last),
            "log_depth": log_depth,
            "target": normalised(log_depth, valid, sky, self.options.target),
            "valid": valid,
            "sky": sky,
        }

    def loss(self, network: DepthNetwork, batch: Batch) -> dict[str, Tensor]:
        return self._terms(network(batch["image"]), batch)

    def scores(self, network: DepthNetwork, batch: Batch) -> dict[str, Tensor]:
        outputs = network(batch["image"])
        scores = self._terms(outputs, batch)
        if self.options.target == "log":
            solid = batch["valid"] & ~batch["sky"]
            residual = outputs[0][:, 0] - batch["log_depth"]
            error = (residual - losses.image_mean(residual, solid)).expm1().abs()
            scores["absrel"] = losses.masked_mean(error, solid)
        return scores

    def pictures(self, network: DepthNetwork, batch: Batch) -> dict[str, Image]:
        truth = torch.where(batch["valid"], batch["target"], torch.nan)
        return {"depth": depth_sheet(batch["image"], truth, network(batch["image"])[0][:, 0])}

    def export(self) -> Export:
        return Export(
            inputs={"image": torch.zeros(1, 3, 193, 259)},
            outputs=("log_depth", *self.heads[1:]),
            kind=_KINDS[self.options.target],
            size=f"any; trained with a short side of {min(self.options.size)}",
            dynamic={"image": {2: "height", 3: "width"}},
            extra={
                "short_side": min(self.options.size),
                "stride": 2 ** len(self.options.widths[1:]),
            },
        )

    def _moved(self, image: Tensor, maps: Batch) -> tuple[Tensor, Batch]:
        """Zoom, crop and flip. The loss ignores scale, so depth needs no correction."""
        options, short = self.options, min(self.options.size)
        share = short / augment.uniform(image, short, short + options.zoom)
        mirrored = augment.uniform(image, 0, 1) < 0.5 * options.flip
        grid = augment.random_windows(image, options.size, share, mirrored=mirrored)
        maps = {name: augment.resample(layer, grid, nearest=True) for name, layer in maps.items()}
        if options.normals:
            maps["normals"][:, :1] *= 1 - 2 * mirrored.float()
        return augment.resample(image, grid), maps

    def _photographed(self, image: Tensor) -> Tensor:
        options = self.options
        if options.blur:
            image = augment.blur(image, options.blur, options.blur_chance)
        if options.recolour:
            image = augment.recolour(image, options.recolour)
        if options.noise:
            image = augment.add_noise(image, options.noise)
        return augment.add_border(image, options.border) if options.border else image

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
