"""Training `dino`: with the encoder in each step on a GPU, or from cached features on a CPU."""

from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor
from torch.nn import functional

from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Image
from playdepth.mono.encoder import PREFIX, find_encoder, read_encoder
from playdepth.runtime.errors import InputError
from playdepth.training.augmentation.photometric import photographed, to_float
from playdepth.training.augmentation.windows import Windows, mirrored_view, single_view, uniform
from playdepth.training.features import FeatureCache
from playdepth.training.networks import losses
from playdepth.training.networks.dino import CELL, Dino
from playdepth.training.networks.vit import VisionTransformer
from playdepth.training.pictures import depth_sheet
from playdepth.training.task import Batch, Example, Export, Settings, Task
from playdepth.world.camera_effects import CameraEffects, compress

# A step's shape, as (width / height, share of the cells): mostly a camera's, sometimes a
# screen's, a car's, a portrait or a square.
_SHAPES = [(4 / 3, 1.0)] * 4 + [(4 / 3, 0.73)] * 2 + [(16 / 9, 1), (3.3, 1), (0.72, 1), (1, 1)]
_SKY_MARGIN = 0.5  # sky lies at least this far behind everything else, in log depth


class DinoOptions(Settings):
    """docs/training.md describes each."""

    encoder: str = "facebook/dinov2-small"
    layers: tuple[PositiveInt, ...] = Field((3, 6, 9, 12), min_length=1)
    width: Annotated[int, Field(gt=0, multiple_of=64)] = 192
    blocks: int = Field(4, ge=0, le=64)
    adapter_rank: int = Field(0, ge=0, le=256)
    dropout: float = Field(0.1, ge=0, lt=1)

    cells: tuple[PositiveInt, PositiveInt] = (28, 21)
    cached_variants: int = Field(0, ge=0)
    zoom: float = Field(1.4, ge=1)
    photometric: float = Field(1.0, ge=0, le=1.5)
    far: float = Field(300.0, gt=0)
    alpha: float = Field(1.0, ge=0)

    @model_validator(mode="after")
    def _cached_features_are_fixed(self) -> Self:
        if self.cached_variants and self.adapter_rank:
            raise ValueError("adapters change the features, so they cannot train from cached ones")
        return self

    def unused(self) -> dict[str, bool]:
        return {"zoom": self.cached_variants > 0}


class DinoTask(Task[DinoOptions]):
    Options = DinoOptions
    views = 1
    layers = ("depth",)

    def __init__(self, options: DinoOptions) -> None:
        super().__init__(options)
        self.size = (options.cells[0] * CELL, options.cells[1] * CELL)
        self.features = FeatureCache(self.network, f"{options.encoder} {options.layers}")

    def network(self) -> Dino:
        options = self.options
        encoder = VisionTransformer.frozen(read_encoder(find_encoder(options.encoder))[0])
        if max(options.layers) > len(encoder.blocks):
            raise InputError(f"{options.encoder} has only {len(encoder.blocks)} layers to read.")
        return Dino(
            encoder,
            layers=sorted(set(options.layers)),
            width=options.width,
            blocks=options.blocks,
            adapter_rank=options.adapter_rank,
            dropout=options.dropout,
        )

    def example(
        self, sample: Sample, rng: np.random.Generator, *, training: bool
    ) -> Example | None:
        variants = self.options.cached_variants
        view = single_view(sample, self.size, rng if training and not variants else None)
        if view is None:
            return None
        if not variants:
            if training and self.options.photometric and rng.random() < 0.5:
                view["image"] = compress(view["image"], int(rng.integers(50, 96)))
            return view
        if training:
            # A variant of a frame is the same picture each time, so its features are found again.
            variant = int(rng.integers(variants))
            view = mirrored_view(view) if variant % 2 else view
            if self.options.photometric:
                fixed = np.random.default_rng([variant, int(view["image"].sum())])
                view["image"] = CameraEffects()(view["image"], fixed)
        return view | {"features": self.features.of(view["image"])}

    def prepare(self, batch: Batch, *, training: bool) -> Batch:
        image, depth = to_float(batch["image"]), batch["depth"][:, None]
        intrinsics = batch["intrinsics"]
        if training and not self.options.cached_variants:
            windows, size = self._windows(image)
            image, depth = windows.cut(image, size), windows.cut(depth, size, nearest=True)
            intrinsics = windows.intrinsics(intrinsics)
            if self.options.photometric:
                image = photographed(image, depth, self.options.photometric)
        log_depth, valid, sky = losses.log_depth(depth[:, 0], self.options.far)
        image = image.contiguous(memory_format=torch.channels_last)
        prepared = {"image": image, "log_depth": log_depth, "valid": valid, "sky": sky}
        prepared["intrinsics"] = intrinsics
        if "features" in batch:
            prepared["features"] = FeatureCache.unpack(batch["features"])
        return prepared

    def loss(self, network: Dino, batch: Batch) -> dict[str, Tensor]:
        maps, coarse = network.decode(_features(network, batch), batch["image"])
        truth, sky, solid = batch["log_depth"], batch["sky"], batch["valid"] & ~batch["sky"]
        shift = _median(maps.log_depth.detach() - truth, solid)
        aligned = maps.log_depth - shift
        error = (aligned - truth).abs()
        centres = np.s_[:, 4::8, 4::8]
        farthest = torch.where(solid, truth, -10.0).amax((1, 2), keepdim=True)
        is_sky = functional.binary_cross_entropy_with_logits(
            maps.sky, sky.float(), reduction="none"
        )
        log_error = maps.log_error.clamp(min=-6)

        terms = {
            "scale_invariant": losses.scale_invariant(maps.log_depth, truth, solid, root=True),
            "gradient_matching": losses.gradient_matching(
                maps.log_depth, truth, solid, scales=5, power=1
            ),
            "absolute": losses.masked_mean(error, solid),
            "coarse": losses.masked_mean((coarse - shift - truth[centres]).abs(), solid[centres]),
            "sky": losses.masked_mean(is_sky, batch["valid"]),
            # Where the mask misses the sky, its depth should still be far.
            "near_sky": (sky * (farthest + _SKY_MARGIN - aligned).relu()).mean(),
            # The Laplace likelihood of the error that was made (Kendall and Gal 2017).
            "uncertainty": losses.masked_mean(error.detach() / log_error.exp() + log_error, solid),
            # Nothing else holds the scale, and a drifting one would cost precision.
            "drift": coarse.mean((1, 2)).square().mean(),
        }
        weights = {"gradient_matching": self.options.alpha, "coarse": 0.25, "sky": 0.5}
        weights |= {"near_sky": 0.1, "uncertainty": 0.03, "drift": 0.001}
        total = torch.stack([weights.get(name, 1.0) * term for name, term in terms.items()]).sum()
        absrel = losses.masked_mean((aligned.detach() - truth).expm1().abs(), solid)
        return {"loss": total, **terms, "absrel": absrel}

    def pictures(self, network: Dino, batch: Batch) -> dict[str, Image]:
        maps, _ = network.decode(_features(network, batch), batch["image"])
        truth = torch.where(batch["valid"] & ~batch["sky"], batch["log_depth"], torch.nan)
        depth = torch.where(maps.sky < 0, maps.log_depth, torch.nan)
        return {"depth": depth_sheet(batch["image"], truth, depth)}

    def export(self) -> Export:
        repository, (columns, rows) = self.options.encoder, self.options.cells
        checksum = read_encoder(find_encoder(repository))[1]
        return Export(
            inputs={"image": torch.zeros(1, 3, 5 * CELL, 7 * CELL)},
            outputs=("log_depth", "sky", "log_error"),
            kind=Kind.SCALE,
            size=f"sides that {CELL} divides; trained at about {columns * rows} such cells",
            dynamic={"image": {2: "height", 3: "width"}},
            omit=PREFIX,
            extra={
                "encoder": {"repository": repository, "checksum": checksum},
                "cell": CELL,
                "cells": columns * rows,
            },
        )

    def _windows(self, image: Tensor) -> tuple[Windows, tuple[int, int]]:
        """A random size for the batch, and a zoom, place and flip for each image."""
        aspect, share = _SHAPES[int(torch.randint(len(_SHAPES), ()))]
        cells = share * self.options.cells[0] * self.options.cells[1]
        columns, rows = (max(round((cells * each) ** 0.5), 1) for each in (aspect, 1 / aspect))
        zoom = 1 + (self.options.zoom - 1) * uniform(image, 0, 1).square()
        # A window far off the centre would look like a camera with a shifted lens.
        windows = Windows.random(1 / zoom, shift=0.7, flips=0.5)
        wider = (columns / rows) / (self.size[0] / self.size[1])
        return windows.inside(min(wider, 1), min(1 / wider, 1)), (columns * CELL, rows * CELL)


def _features(network: Dino, batch: Batch) -> Tensor:
    return batch["features"] if "features" in batch else network.encode(batch["image"])


def _median(values: Tensor, valid: Tensor) -> Tensor:
    """Each image's median over a grid of its valid pixels, as (B, 1, 1); 0 where it has none."""
    sampled = torch.where(valid[:, ::4, ::4], values[:, ::4, ::4], torch.nan)
    return sampled.flatten(1).nanmedian(1).values.nan_to_num()[:, None, None]
