"""CoarseNet and RefineNet, from the stereo report, with the sizes of Eigen et al. (2014)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from playdepth.training.networks.blocks import ResidualBlock, conv, output_conv

INPUT_SIZE = (304, 228)
OUTPUT_SIZE = (74, 55)
_LAST_CELLS = 8 * 6  # what the strides leave of the input
_TYPICAL_LOG_DEPTH = math.log(10)


class ResConv(nn.Sequential):
    """The report's unit: a residual block, then a convolution that changes width and stride."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        plain = conv(inputs, outputs, stride=stride)
        if stride > 1:
            plain.padding = (0, 0)  # as in Eigen's network, whose layer sizes this keeps
        super().__init__(ResidualBlock(inputs, scale=0.5), plain, nn.ReLU())


class CoarseNet(nn.Module):
    """A branch for each view, their sum, three more units, and two fully connected layers."""

    def __init__(self, widths: tuple[int, int, int, int, int], hidden: int, dropout: float) -> None:
        super().__init__()
        a, b, c, d, e = widths
        # With shared weights, the sum could not tell the left view from the right.
        self.left = nn.Sequential(ResConv(3, a, 4), ResConv(a, b, 2))
        self.right = nn.Sequential(ResConv(3, a, 4), ResConv(a, b, 2))
        self.joint = nn.Sequential(ResConv(b, c, 2), ResConv(c, d), ResConv(d, e, 2))
        self.connected = nn.Sequential(
            nn.Flatten(),
            nn.Linear(e * _LAST_CELLS, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, math.prod(OUTPUT_SIZE)),
        )

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        flat = self.connected(self.joint(self.left(left) + self.right(right)))
        return flat.reshape(-1, 1, OUTPUT_SIZE[1], OUTPUT_SIZE[0])


class RefineNet(nn.Module):
    """One unit over both views, the coarse map as one more channel, and two more units."""

    def __init__(self, width: int, *, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        self.views = ResConv(6, width - 1, 4)
        self.joint = nn.Sequential(
            ResConv(width, width), ResidualBlock(width, scale=0.5), output_conv(width, 1)
        )

    def forward(self, left: Tensor, right: Tensor, coarse: Tensor) -> Tensor:
        features = self.views(torch.cat([left, right], dim=1))
        features = functional.interpolate(features, coarse.shape[2:], mode="bilinear")
        refined = self.joint(torch.cat([features, coarse], dim=1)).float()
        return coarse + refined if self.residual else refined


class CoarseRefine(nn.Module):
    """A pair of (B, 3, 228, 304) RGB in [0, 1] to (B, 55, 74) maps of log depth."""

    def __init__(self, coarse: CoarseNet, refine: RefineNet) -> None:
        super().__init__()
        self.coarse_net, self.refine_net = coarse, refine

    def forward(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        coarse = self.coarse(left, right)
        return coarse, self.refined(left, right, coarse)

    def coarse(self, left: Tensor, right: Tensor) -> Tensor:
        return self.coarse_net(_centred(left), _centred(right))[:, 0].float() + _TYPICAL_LOG_DEPTH

    def refined(self, left: Tensor, right: Tensor, coarse: Tensor) -> Tensor:
        guide = coarse[:, None] - _TYPICAL_LOG_DEPTH
        return self.refine_net(_centred(left), _centred(right), guide)[:, 0] + _TYPICAL_LOG_DEPTH


def _centred(image: Tensor) -> Tensor:
    return 2 * image - 1
