"""DINOv2's vision transformer (Oquab et al. 2023), frozen, with optional low-rank adapters."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

PATCH = 14
_HEAD_WIDTH = 64


class LoRA(nn.Module):
    """A low-rank change to a linear layer's weight (Hu et al. 2021). It starts as no change."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self) -> Tensor:
        # The factor lets one learning rate serve these and a decoder that starts from nothing.
        return 0.25 * (self.up @ self.down)


class Block(nn.Module):
    """Self-attention and then an MLP, each normalised before and scaled after, on (B, N, C)."""

    def __init__(self, width: int, *, expansion: int = 4, scale: float = 1.0) -> None:
        super().__init__()
        self.heads = max(width // _HEAD_WIDTH, 1)
        self.norm1, self.norm2 = nn.LayerNorm(width, eps=1e-6), nn.LayerNorm(width, eps=1e-6)
        self.qkv, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1 = nn.Linear(width, expansion * width)
        self.fc2 = nn.Linear(expansion * width, width)
        self.scale1, self.scale2 = (nn.Parameter(torch.full((width,), scale)) for _ in range(2))

    def adapters(self, rank: int) -> nn.ModuleDict:
        """Fresh adapters for `forward`. They live elsewhere, so that they are stored apart."""
        layers = {name: each for name, each in self.named_children() if type(each) is nn.Linear}
        return nn.ModuleDict({name: LoRA(layer, rank) for name, layer in layers.items()})

    def forward(self, tokens: Tensor, adapters: nn.ModuleDict | None = None) -> Tensor:
        def linear(name: str, values: Tensor) -> Tensor:
            layer = getattr(self, name)
            weight = layer.weight if adapters is None else layer.weight + adapters[name]()
            return functional.linear(values, weight, layer.bias)

        qkv = linear("qkv", self.norm1(tokens)).chunk(3, dim=2)
        query, key, value = (each.unflatten(2, (self.heads, -1)).transpose(1, 2) for each in qkv)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.scale1 * linear("merge", attended.transpose(1, 2).flatten(2))
        hidden = functional.gelu(linear("fc1", self.norm2(tokens)))
        return tokens + self.scale2 * linear("fc2", hidden)


class VisionTransformer(nn.Module):
    """(B, 3, H, W) images in [0, 1], with sides that 14 divides, to features of each patch."""

    def __init__(self, width: int, layers: int, grid: int) -> None:
        super().__init__()
        self.width = width
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        self.positions = nn.Parameter(torch.zeros(1, width, grid, grid))
        self.summary = nn.Parameter(torch.zeros(1, 1, width))  # the class token
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))

    @classmethod
    def frozen(cls, weights: Mapping[str, np.ndarray]) -> Self:
        """The encoder that `playdepth.mono.encoder.read_encoder` has read."""
        _, width, grid, _ = weights["positions"].shape
        encoder = cls(width, sum(name.endswith("qkv.weight") for name in weights), grid)
        encoder.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        return encoder.requires_grad_(False)

    def adapters(self, rank: int, layers: int) -> nn.ModuleDict:
        """Fresh adapters for the first `layers` blocks, each under its layer's number."""
        blocks = [each for each in self.modules() if isinstance(each, Block)][:layers]
        return nn.ModuleDict({str(n): block.adapters(rank) for n, block in enumerate(blocks, 1)})

    def forward(
        self, images: Tensor, layers: Sequence[int], adapters: nn.ModuleDict | None = None
    ) -> Tensor:
        """Normalised outputs of `layers` (the first is 1), as (B, H / 14, W / 14, channels)."""
        patches = self.patches(2 * images - 1).float()
        grid = patches.shape[2:]
        down, across = (_bicubic(self.positions, side) for side in grid)
        patches = patches + down @ self.positions @ across.T
        summary = self.summary.expand(patches.shape[0], -1, -1)
        tokens = torch.cat([summary, patches.flatten(2).transpose(1, 2)], dim=1)
        outputs = []
        for layer, block in enumerate(self.blocks[: max(layers)], start=1):
            tokens = block(tokens, getattr(adapters, str(layer), None))
            if layer in layers:
                outputs.append(functional.layer_norm(tokens[:, 1:], (self.width,)))
        return torch.cat(outputs, dim=2).unflatten(1, grid)


def _bicubic(square: Tensor, side: int) -> Tensor:
    """The matrix that resizes one axis of `square`. Two of them are far faster than a resize."""
    old = square.shape[-1]
    identity = torch.eye(old, device=square.device)[None, None]
    return functional.interpolate(identity, (side, old), mode="bicubic")[0, 0]
