"""`dino`: a decoder for depth on a DINOv2 encoder, which is frozen but for small adapters.

The values of depth come from the encoder's tokens alone, at an eighth of the image's size. Pixels
only decide, in three doublings, which neighbouring values each finer pixel takes. So edges move
onto outlines, while a pattern on a flat wall has nothing to choose between and leaves no mark.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from playdepth.training.networks.blocks import (
    AROUND,
    ResidualBlock,
    conv,
    in_float32,
    output_conv,
    shifted,
)
from playdepth.training.networks.vit import PATCH, Block, VisionTransformer

CELL = 16
"""The side of the square of input pixels that becomes one token."""

_GUIDE_WIDTHS = (16, 32, 48)  # at 1/2, 1/4 and 1/8 of the image's size
_COARSE_WIDTH = 96


class Maps(NamedTuple):
    """Each (B, H, W) float32."""

    log_depth: Tensor
    sky: Tensor
    """A logit."""
    log_error: Tensor
    """ln of the expected absolute error of `log_depth`, once its scale is set."""


class Dino(nn.Module):
    """(B, 3, H, W) images in [0, 1], with sides that `CELL` divides, to `Maps` of that size."""

    def __init__(
        self,
        encoder: VisionTransformer,
        *,
        layers: Sequence[int],
        width: int,
        blocks: int,
        adapter_rank: int = 0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.encoder, self.layers = encoder, tuple(layers)
        self.adapters = encoder.adapters(adapter_rank, max(layers) if adapter_rank else 0)
        # Model files and checkpoints store the weights under these two attributes' names.
        self.reader = Decoder(len(layers) * encoder.width, width, blocks, dropout)
        self.sharpener = ConvexUpsampler()

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.decode(self.encode(image), image)[0])

    def encode(self, image: Tensor) -> Tensor:
        """Features of each cell, as (B, H / CELL, W / CELL, channels)."""
        size = [side // CELL * PATCH for side in image.shape[2:]]
        shrunk = functional.interpolate(image, size, mode="bilinear")
        return self.encoder(shrunk, self.layers, self.adapters)

    def decode(self, features: Tensor, image: Tensor) -> tuple[Maps, Tensor]:
        """The maps, and the (B, H / 8, W / 8) log depth that they were upsampled from."""
        context, coarse = self.reader(features)
        return self.sharpener(coarse, context, image), coarse[:, 0]


class Decoder(nn.Module):
    """From the encoder's tokens to context and log depth, at twice their grid."""

    def __init__(self, inputs: int, width: int, blocks: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.entry = nn.Linear(inputs, width)
        self.place = nn.Sequential(nn.Conv2d(2, width, 1), nn.GELU(), nn.Conv2d(width, width, 1))
        self.local = nn.ModuleList(
            nn.Conv2d(width, width, 5, padding=2, groups=width) for _ in range(blocks)
        )
        self.blocks = nn.ModuleList(Block(width, expansion=3, scale=0.5) for _ in range(blocks))
        self.norm = nn.LayerNorm(width)
        self.narrow = nn.Conv2d(width, _COARSE_WIDTH, 1)
        self.fine = nn.Sequential(*(ResidualBlock(_COARSE_WIDTH, scale=0.2) for _ in range(2)))
        self.depth = nn.Conv2d(_COARSE_WIDTH, 1, 1)
        nn.init.normal_(self.depth.weight, std=0.01)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        # Much of what tells a render from a photo is common to all of an image's tokens.
        features = features - features.mean((1, 2), keepdim=True)
        cells = self.entry(self.dropout(features)).permute(0, 3, 1, 2)
        cells = cells + self.place(_coordinates(cells))
        for local, block in zip(self.local, self.blocks, strict=True):
            tokens = block((cells + local(cells)).flatten(2).transpose(1, 2))
            cells = tokens.transpose(1, 2).unflatten(2, cells.shape[2:])
        cells = self.norm(cells.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        context = self.fine(_doubled(self.narrow(cells)))
        return context, in_float32(self.depth, context)


class ConvexUpsampler(nn.Module):
    """Brings depth from 1/8 of the image's size to all of it, and finds sky and uncertainty.

    This is RAFT's convex upsampling (Teed and Deng 2020), in three steps that see the image.
    """

    def __init__(self) -> None:
        super().__init__()
        widths = (3, *_GUIDE_WIDTHS)
        self.guides = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 4, 2, padding=1), nn.ReLU(), conv(b, b), nn.ReLU())
            for a, b in zip(widths, _GUIDE_WIDTHS, strict=False)
        )
        half, quarter, eighth = _GUIDE_WIDTHS
        first = ConvexDoubling(_COARSE_WIDTH, eighth, enlarges_context=False)
        self.doublings = nn.ModuleList(
            [first, ConvexDoubling(eighth, quarter), ConvexDoubling(quarter, half)]
        )
        self.rough = nn.Conv2d(_COARSE_WIDTH, 2, 1)
        self.detail = nn.Sequential(output_conv(half, 8), nn.PixelShuffle(2))

    def forward(self, log_depth: Tensor, context: Tensor, image: Tensor) -> Maps:
        guides = [4 * image - 2]
        for layers in self.guides:
            guides.append(layers(guides[-1]))
        rough = functional.interpolate(self.rough(context).float(), scale_factor=8, mode="bilinear")
        for doubling in self.doublings:
            log_depth, context = doubling(log_depth, context, guides.pop())
        sky, log_error = (rough + self.detail(context)).unbind(1)
        return Maps(log_depth[:, 0], sky - 2, log_error - 2)


class ConvexDoubling(nn.Module):
    """Doubles a map's sides. Each new value is a weighted mean of 3x3 old ones."""

    def __init__(self, context_width: int, width: int, *, enlarges_context: bool = True) -> None:
        super().__init__()
        self.enlarges_context = enlarges_context
        self.context = nn.Conv2d(context_width, width, 1)
        self.steps = nn.Conv2d(9, width, 1)
        self.body = nn.Sequential(conv(width, width), nn.ReLU(), ResidualBlock(width, scale=0.3))
        self.logits = output_conv(width, 9 * 4)
        # It starts as a quadratic B-spline, which keeps a slope straight.
        spline = torch.tensor([[9, 22, 1], [1, 22, 9]]).log()
        start = spline.T[:, None, :, None] + spline.T[None, :, None, :]
        self.logits.bias = nn.Parameter(start.flatten())

    def forward(self, values: Tensor, context: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        """The doubled (B, 1, H, W) `values`, and context for the next doubling."""
        steps = shifted(values, AROUND, "replicate") - values

        context = self.context(context)
        if self.enlarges_context:
            context = _doubled(context)
        context = self.body(guide + context + self.steps(torch.tanh(8 * steps.detach())))
        logits = self.logits(context).float().unflatten(1, (9, 4))
        # A softmax, spelt out: ONNX Runtime's is slow along any axis but the last.
        weights = (logits - logits.detach().amax(1, keepdim=True)).exp()
        children = values + (weights * steps[:, :, None]).sum(1) / weights.sum(1)
        return functional.pixel_shuffle(children, 2), context


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2, mode="bilinear")


def _coordinates(cells: Tensor) -> Tensor:
    """(1, 2, H, W) offsets from the centre, in one unit for both axes and any number of cells."""
    ones = torch.ones_like(cells[:1, :1], dtype=torch.float32)
    offsets = torch.cat([ones.cumsum(3), ones.cumsum(2)], dim=1)
    offsets = offsets - offsets.mean((2, 3), keepdim=True)
    return offsets / (offsets.square().mean((1, 2, 3), keepdim=True) + 1e-6).sqrt()
