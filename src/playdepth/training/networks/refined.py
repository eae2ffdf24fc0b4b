"""The `refined` network: it chooses among disparities that matching proposed.

A U-Net (Ronneberger et al. 2015) looks at cells of 2x2 pixels. From what it sees, each cell takes a
soft argmax (Kendall et al. 2017) of its candidates, or the plane through the reliable cells of its
surface. Spatial propagation (Cheng et al. 2018) then blends it with cells further off along the
local slope, and each pixel takes a soft argmax of the cells around it.
Convolutions only ever produce weights and small corrections, so disparity stays in float32.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from playdepth.stereo.matching.winners import STEPS
from playdepth.stereo.refinement.candidates import COUNT
from playdepth.stereo.refinement.features import CHANNELS, UNIT
from playdepth.training.networks.blocks import AROUND, ResidualBlock, conv, shifted
from playdepth.training.networks.planes import PlaneFit

_REACHES = (12, 3)
"""How far off, in cells, each round of propagation looks."""
_CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
_PIXEL_OPTIONS = len(_CORNERS) + 2


class SoftArgmax(NamedTuple):
    """Disparities along the third axis from the end, and their weights before normalising."""

    candidates: Tensor
    logits: Tensor

    def weights(self) -> Tensor:
        # A softmax would transpose to reach this axis; this is twice as fast.
        return self.logits.clamp(-30, 30).exp()

    def blend(self) -> Tensor:
        weights = self.weights()
        return (weights * self.candidates).sum(-3) / weights.sum(-3)


class Stages(NamedTuple):
    """Everything that training looks at. Pixel maps are (B, 4, h, w), a channel for each corner."""

    cell_choice: SoftArgmax
    chosen: Tensor
    plane_weight_logit: Tensor
    plane: Tensor
    propagated: Tensor
    pixel_choice: SoftArgmax
    residual: Tensor
    confidence_logit: Tensor
    occlusion_logit: Tensor

    def disparity(self, sharpness: float = 1.0) -> Tensor:
        candidates, logits = self.pixel_choice
        return SoftArgmax(candidates, sharpness * logits).blend() + self.residual


class Refiner(nn.Module):
    def __init__(self, widths: Sequence[int], blocks: Sequence[int]) -> None:
        super().__init__()
        width = widths[0]
        self.stem = _pointwise(CHANNELS, width, scale=1 / UNIT)
        self.encoder = nn.ModuleList(
            nn.Sequential(
                conv(before, after, stride=2),
                nn.ReLU(),
                *(ResidualBlock(after, scale=0.5) for _ in range(count)),
            )
            for (before, after), count in zip(pairwise(widths), blocks, strict=True)
        )
        self.narrow = nn.ModuleList(_pointwise(wide, thin, 0.5) for thin, wide in pairwise(widths))
        self.decoder = nn.ModuleList(conv(each, each) for each in widths[:-1])
        self.cell_head = _pointwise(width, COUNT + len(_REACHES) * len(AROUND) + 5, scale=0.05)
        self.planes = PlaneFit(widths[2])

        self.pixel_stem = _pointwise(CHANNELS, width, scale=1 / UNIT)
        self.pixel_context = _pointwise(width, width, scale=0.5)
        self.pixel_steps = _pointwise(len(_CORNERS), width)
        self.pixel_body = conv(width, width)
        self.pixel_head = _pointwise(width, 4 * (_PIXEL_OPTIONS + 3), scale=0.05)

    def forward(self, base: Tensor, offsets: Tensor, features: Tensor) -> tuple[Tensor, ...]:
        """Disparity, and the chances that it is correct and that the pixel is occluded.

        Each is (B, 4, h, w): the pixels of each cell in reading order.
        """
        stages = self.stages(base, offsets, features)
        # Training needs soft choices. In use, a blend of two surfaces is a point on neither.
        disparity = stages.disparity(sharpness=2.5)
        return disparity, stages.confidence_logit.sigmoid(), stages.occlusion_logit.sigmoid()

    def stages(self, base: Tensor, offsets: Tensor, features: Tensor) -> Stages:
        features = features.float()
        candidates = base + offsets.float() / STEPS
        decoded, _, blocks, *_ = self._unet(features)

        sizes = [COUNT, *[len(AROUND)] * len(_REACHES), 2, 1, 1, 1]
        head = _planar(self.cell_head(decoded))
        logits, *affinities, slope, residual, plane_weight, gate = head.split(sizes, dim=1)
        cell_choice = SoftArgmax(candidates[:, :COUNT], logits)
        chosen, plane_weight = cell_choice.blend()[:, None] + residual, plane_weight.clamp(-10, 10)
        plane = self.planes(chosen.detach(), plane_weight, blocks)
        propagated = chosen + (2 * gate - 1).sigmoid() * (plane - chosen)
        for reach, affinity in zip(_REACHES, affinities, strict=True):
            propagated = _propagate(propagated, affinity, slope / 4, reach)

        corners = shifted(propagated, _CORNERS, "replicate")
        steps = functional.softsign(torch.cat([base, corners[:, 1:]], 1) - propagated)
        mixed = self.pixel_stem(features) + self.pixel_context(decoded) + self.pixel_steps(steps)
        head = _planar(self.pixel_head(self.pixel_body(mixed.relu()).relu()))
        logits, residual, confidence, occlusion = head.split([4 * _PIXEL_OPTIONS, 4, 4, 4], dim=1)
        options = []
        for pixel in range(4):
            own = [0, 1] if pixel == 0 else [COUNT + pixel - 1, COUNT + pixel + 2]
            options += [corners, *(candidates[:, k : k + 1] for k in own)]
        shape = (4, _PIXEL_OPTIONS)
        choice = SoftArgmax(torch.cat(options, 1).unflatten(1, shape), logits.unflatten(1, shape))
        cells = cell_choice, chosen, plane_weight, plane, propagated
        return Stages(*cells, choice, residual, confidence, occlusion)

    def _unet(self, features: Tensor) -> list[Tensor]:
        """The U-Net's result at each size, the finest first."""
        levels = [self.stem(features).relu()]
        for stage in self.encoder:
            levels.append(stage(levels[-1]))
        decoded = [levels.pop()]
        for narrow, decode in zip(self.narrow[::-1], self.decoder[::-1], strict=True):
            coarse = functional.interpolate(narrow(decoded[0]), scale_factor=2.0, mode="nearest")
            decoded.insert(0, decode(levels.pop() + coarse).relu())
        return decoded


def _pointwise(inputs: int, outputs: int, scale: float = 1.0) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 1)
    nn.init.normal_(layer.weight, std=scale / inputs**0.5)
    return layer


def _planar(head: Tensor) -> Tensor:
    """Convolutions train fastest with channels last, and arithmetic on maps with channels first."""
    return head.contiguous().float()


def _propagate(cells: Tensor, logits: Tensor, slope: Tensor, reach: int) -> Tensor:
    """Blend each cell with eight others, each carried to it along the cell's (dy, dx) slope."""
    offsets = [(reach * dy, reach * dx) for dy, dx in AROUND]
    dy, dx = (cells.new_tensor(axis)[:, None, None] for axis in zip(*offsets, strict=True))
    options = shifted(cells, offsets, "replicate") - dy * slope[:, :1] - dx * slope[:, 1:]
    return SoftArgmax(options, logits).blend()[:, None]
