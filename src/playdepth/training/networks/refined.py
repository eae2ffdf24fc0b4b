"""The `refined` network: it chooses among disparities that matching proposed.

A U-Net looks at cells of 2x2 pixels. From what it sees, each cell picks a candidate, or the plane
through the trusted cells of its surface. It then borrows from cells further off along the local
slope, and each pixel picks among the cells around it.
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
"""How far off, in cells, each round of borrowing looks."""
_CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
_PIXEL_OPTIONS = len(_CORNERS) + 2


class Choice(NamedTuple):
    """Options along the third axis from the end, and their weights before normalising."""

    options: Tensor
    logits: Tensor

    def weights(self) -> Tensor:
        # A softmax would transpose to reach this axis; this is twice as fast.
        return self.logits.clamp(-30, 30).exp()

    def blend(self) -> Tensor:
        weights = self.weights()
        return (weights * self.options).sum(-3) / weights.sum(-3)


class Steps(NamedTuple):
    """Everything that training looks at. Pixel maps are (B, 4, h, w), a channel for each corner."""

    cell_choice: Choice
    chosen: Tensor
    trust_logit: Tensor
    plane: Tensor
    borrowed: Tensor
    pixel_choice: Choice
    nudge: Tensor
    right_logit: Tensor
    occluded_logit: Tensor

    def disparity(self, decisiveness: float = 1.0) -> Tensor:
        options, logits = self.pixel_choice
        return Choice(options, decisiveness * logits).blend() + self.nudge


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
        """Disparity, and the chances that it is right and that the pixel is occluded.

        Each is (B, 4, h, w): the pixels of each cell in reading order.
        """
        steps = self.steps(base, offsets, features)
        # Training needs soft choices. In use, a blend of two surfaces is a point on neither.
        return steps.disparity(2.5), steps.right_logit.sigmoid(), steps.occluded_logit.sigmoid()

    def steps(self, base: Tensor, offsets: Tensor, features: Tensor) -> Steps:
        features = features.float()
        candidates = base + offsets.float() / STEPS
        seen, _, blocks, *_ = self._look(features)

        sizes = [COUNT, *[len(AROUND)] * len(_REACHES), 2, 1, 1, 1]
        head = _planar(self.cell_head(seen))
        logits, *lenders, slope, nudge, trust, gate = head.split(sizes, dim=1)
        cell_choice = Choice(candidates[:, :COUNT], logits)
        chosen, trust = cell_choice.blend()[:, None] + nudge, trust.clamp(-10, 10)
        plane = self.planes(chosen.detach(), trust, blocks)
        borrowed = chosen + (2 * gate - 1).sigmoid() * (plane - chosen)
        for reach, lender in zip(_REACHES, lenders, strict=True):
            borrowed = _borrow(borrowed, lender, slope / 4, reach)

        corners = shifted(borrowed, _CORNERS, "replicate")
        steps = functional.softsign(torch.cat([base, corners[:, 1:]], 1) - borrowed)
        mixed = self.pixel_stem(features) + self.pixel_context(seen) + self.pixel_steps(steps)
        head = _planar(self.pixel_head(self.pixel_body(mixed.relu()).relu()))
        logits, nudge, right, occluded = head.split([4 * _PIXEL_OPTIONS, 4, 4, 4], dim=1)
        options = []
        for pixel in range(4):
            own = [0, 1] if pixel == 0 else [COUNT + pixel - 1, COUNT + pixel + 2]
            options += [corners, *(candidates[:, k : k + 1] for k in own)]
        shape = (4, _PIXEL_OPTIONS)
        choice = Choice(torch.cat(options, 1).unflatten(1, shape), logits.unflatten(1, shape))
        cells = cell_choice, chosen, trust, plane, borrowed
        return Steps(*cells, choice, nudge, right, occluded)

    def _look(self, features: Tensor) -> list[Tensor]:
        """The U-Net's result at each size, the finest first."""
        levels = [self.stem(features).relu()]
        for stage in self.encoder:
            levels.append(stage(levels[-1]))
        seen = [levels.pop()]
        for narrow, decode in zip(self.narrow[::-1], self.decoder[::-1], strict=True):
            coarse = functional.interpolate(narrow(seen[0]), scale_factor=2.0, mode="nearest")
            seen.insert(0, decode(levels.pop() + coarse).relu())
        return seen


def _pointwise(inputs: int, outputs: int, scale: float = 1.0) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 1)
    nn.init.normal_(layer.weight, std=scale / inputs**0.5)
    return layer


def _planar(head: Tensor) -> Tensor:
    """Convolutions train fastest with channels last, and arithmetic on maps with channels first."""
    return head.contiguous().float()


def _borrow(cells: Tensor, logits: Tensor, slope: Tensor, reach: int) -> Tensor:
    """Blend each cell with eight others, each carried to it along the cell's (dy, dx) slope."""
    offsets = [(reach * dy, reach * dx) for dy, dx in AROUND]
    dy, dx = (cells.new_tensor(axis)[:, None, None] for axis in zip(*offsets, strict=True))
    options = shifted(cells, offsets, "replicate") - dy * slope[:, :1] - dx * slope[:, 1:]
    return Choice(options, logits).blend()[:, None]
