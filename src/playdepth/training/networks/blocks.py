"""Layers that both papers' networks are built from."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

Upsampling = Literal["subpixel", "bilinear", "transposed"]

AROUND = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
"""A 3x3 neighbourhood in reading order, for `shifted`."""


def conv(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    """A padded 3x3 convolution, initialised to keep its signal's size through a ReLU."""
    layer = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


def output_conv(inputs: int, outputs: int) -> nn.Conv2d:
    """A linear last layer that starts near zero, so that training starts from a flat map."""
    layer = conv(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01 / inputs**0.5)
    return layer


def in_float32(layer: nn.Module, features: Tensor) -> Tensor:
    """Run a last layer outside mixed precision, whose steps in log depth would be up to 3%."""
    if features.dtype == torch.float32:
        return layer(features)
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.float())


class ResidualBlock(nn.Module):
    """x + scale conv(ReLU(conv(x))), with nothing after the sum.

    With `batch_norm` it is ResNet's original: each convolution is normalised, and a ReLU follows
    the sum.
    """

    def __init__(
        self, width: int, *, scale: float = 1.0, dilation: int = 1, batch_norm: bool = False
    ) -> None:
        super().__init__()
        self.scale = scale
        first, second = conv(width, width, dilation=dilation), conv(width, width)
        if batch_norm:
            layers = [first, nn.BatchNorm2d(width), nn.ReLU(), second, nn.BatchNorm2d(width)]
        else:
            layers = [first, nn.ReLU(), second]
        self.branch = nn.Sequential(*layers)
        self.after = nn.ReLU() if batch_norm else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.after(torch.add(features, self.branch(features), alpha=self.scale))


def doubling(inputs: int, outputs: int, method: Upsampling) -> nn.Module:
    """A linear layer that doubles the width and the height."""
    if method == "bilinear":
        return nn.Sequential(nn.Upsample(scale_factor=2, mode="bilinear"), conv(inputs, outputs))
    if method == "transposed":
        transposed = nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)
        nn.init.normal_(transposed.weight, std=(2 / (4 * inputs)) ** 0.5)  # 4 taps reach a pixel
        return transposed
    layer = conv(inputs, 4 * outputs)
    with torch.no_grad():
        # ICNR: a pixel's four children start equal, so there is no checkerboard to unlearn.
        layer.weight.copy_(layer.weight[:outputs].repeat_interleave(4, dim=0))
    return nn.Sequential(layer, nn.PixelShuffle(2))


def shifted(maps: Tensor, offsets: Sequence[tuple[int, int]], border: str) -> Tensor:
    """(B, C, h, w) maps as read at each (dy, dx), one after another along the channels."""
    (height, width), reach = maps.shape[2:], max(abs(step) for each in offsets for step in each)
    padded = functional.pad(maps, [reach] * 4, border)
    starts = [(reach + dy, reach + dx) for dy, dx in offsets]
    return torch.cat([padded[:, :, y : y + height, x : x + width] for y, x in starts], dim=1)
