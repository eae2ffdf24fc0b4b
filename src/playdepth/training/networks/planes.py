"""A plane for each block of cells, by least squares with learned weights.

Convolutions cannot carry a disparity across a blank wall to a fraction of a pixel. They can say
which far-off blocks are to be trusted and lie on the same surface, and a fit does the rest.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from playdepth.training.networks.blocks import shifted

BLOCK = 4
"""Cells along a block's side."""
_RINGS = (1, 2, 4, 7, 11, 17)
_COMPASS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
_OFFSETS = [(0, 0), *((ring * dy, ring * dx) for ring in _RINGS for dy, dx in _COMPASS)]
_LIKENESS = 4  # channels in which the blocks of one surface are close


class PlaneFit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.head = nn.Conv2d(width, len(_OFFSETS) + _LIKENESS, 1)
        nn.init.normal_(self.head.weight, std=0.1 / width**0.5)
        nearer_first = [-1.5 * max(abs(dy), abs(dx)) ** 0.5 for dy, dx in _OFFSETS]
        self.head.bias = nn.Parameter(torch.tensor([*nearer_first, *[0.0] * _LIKENESS]))
        down, along = (torch.tensor(axis)[:, None, None] for axis in zip(*_OFFSETS, strict=True))
        self.down, self.along = nn.Buffer(down.float()), nn.Buffer(along.float())
        self.within = nn.Buffer((torch.arange(BLOCK) - (BLOCK - 1) / 2) / BLOCK)

    def forward(self, cells: Tensor, log_weights: Tensor, context: Tensor) -> Tensor:
        """Planes through (B, 1, h, w) disparities with their `log_weights`, at the same size.

        `context` has a vector for each block.
        """
        logits, likeness = self.head(context).float().split([len(_OFFSETS), _LIKENESS], dim=1)
        odds = log_weights.exp()
        mass = functional.avg_pool2d(odds, BLOCK)
        level = functional.avg_pool2d(odds * cells, BLOCK) / mass
        # Beyond the borders the mass is zero, so nothing there counts.
        others = shifted(torch.cat([mass, level, likeness], dim=1), _OFFSETS, "constant")
        others = others.unflatten(1, (len(_OFFSETS), -1))
        unlike = (others[:, :, 2:] - likeness[:, None]).square().sum(2)
        weights = others[:, :, 0] * (logits - unlike).clamp(-20, 20).exp()
        weights = weights / weights.sum(1, keepdim=True)

        def mean(values: Tensor) -> Tensor:
            return (weights * values).sum(1, keepdim=True)

        rises = others[:, :, 1] - level
        centre_x, centre_y, rise = mean(self.along), mean(self.down), mean(rises)
        x, y, rises = self.along - centre_x, self.down - centre_y, rises - rise
        # The added variance levels a plane along any direction that its blocks do not span.
        xx, yy, xy = mean(x * x) + 0.05, mean(y * y) + 0.05, mean(x * y)
        xd, yd, determinant = mean(x * rises), mean(y * rises), xx * yy - xy * xy
        slope_x, slope_y = (xd * yy - yd * xy) / determinant, (yd * xx - xd * xy) / determinant
        height = level + rise - slope_x * centre_x - slope_y * centre_y
        rows = height + slope_y * self.within[:, None, None]
        planes = rows[:, :, None] + (slope_x * self.within[:, None, None])[:, None]
        return functional.pixel_shuffle(planes.flatten(1, 2), BLOCK)
