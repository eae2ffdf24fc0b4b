"""The two families that "Playing for Depth" argues against, as bodies for `DepthNetwork`.

`widths` are the channels at full size, half size and so on, as in the residual body.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from playdepth.training.networks.blocks import ResidualBlock, conv


class UNetBody(nn.Module):
    """An hourglass with a skip at every level, the full-size one included."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.first = _two_convs(3, widths[0])
        self.down = nn.ModuleList(_two_convs(a, b, stride=2) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_two_convs(a + b, b) for a, b in pairwise(reversed(widths)))

    def forward(self, image: Tensor) -> Tensor:
        features, skips = self.first(image), []
        for level in self.down:
            skips.append(features)
            features = level(features)
        for level, skip in zip(self.up, reversed(skips), strict=True):
            features = level(torch.cat([_enlarged(features, skip), skip], dim=1))
        return features


class DeepLabBody(nn.Module):
    """A dilated ResNet with batch norm, an atrous pyramid, and bilinear upsampling (DeepLab v3)."""

    def __init__(
        self, widths: Sequence[int], blocks: int, rates: Sequence[int] = (2, 4, 6)
    ) -> None:
        super().__init__()
        width, narrow = widths[-1], widths[-1] // 2
        self.encoder = nn.Sequential(
            *(_normalised(conv(a, b, stride=2)) for a, b in pairwise((3, *widths[1:]))),
            *(
                ResidualBlock(width, dilation=1 + (2 * block >= blocks), batch_norm=True)
                for block in range(blocks)
            ),
        )
        atrous = [conv(width, narrow, dilation=rate) for rate in rates]
        self.pyramid = nn.ModuleList(map(_normalised, [nn.Conv2d(width, narrow, 1), *atrous]))
        self.whole_image = nn.Sequential(nn.Conv2d(width, narrow, 1), nn.ReLU())
        self.merge = _normalised(nn.Conv2d((len(rates) + 2) * narrow, widths[0], 1))

    def forward(self, image: Tensor) -> Tensor:
        features = self.encoder(image)
        branches = [branch(features) for branch in self.pyramid]
        branches.append(
            self.whole_image(features.mean((2, 3), keepdim=True)).expand_as(branches[0])
        )
        return _enlarged(self.merge(torch.cat(branches, dim=1)), image)


def _two_convs(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    first, second = conv(inputs, outputs, stride=stride), conv(outputs, outputs)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


def _normalised(layer: nn.Conv2d) -> nn.Module:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU())


def _enlarged(features: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(features, like.shape[2:], mode="bilinear")
