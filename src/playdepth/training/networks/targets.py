"""The three ways in which "Playing for Depth" tames a range of half a metre to kilometres."""

from typing import Literal

import torch
from torch import Tensor

from playdepth.training.networks.losses import image_mean

Target = Literal["log", "standardized", "equalized"]
_LEAST_SPREAD = 0.05  # a wall seen face on has no range to stretch


def normalised(log_depth: Tensor, valid: Tensor, sky: Tensor, target: Target) -> Tensor:
    """What a network should give for (B, H, W) log depth. Sky stays out of the statistics."""
    solid = valid & ~sky
    if target == "standardized":
        centred = log_depth - image_mean(log_depth, solid)
        return centred / image_mean(centred.square(), solid).sqrt().clamp(min=_LEAST_SPREAD)
    if target == "equalized":
        return _ranks(log_depth, solid)
    return log_depth


def _ranks(values: Tensor, counted: Tensor) -> Tensor:
    """The share of an image's counted pixels that are nearer, with ties averaged; 1 elsewhere."""
    flat = torch.where(counted, values, torch.inf).flatten(1).contiguous()
    ordered = flat.sort().values
    ranks = (torch.searchsorted(ordered, flat) + torch.searchsorted(ordered, flat, right=True)) / 2
    shares = ranks.reshape(values.shape) / counted.sum((1, 2), keepdim=True).clamp(min=1)
    return torch.where(counted, shares, 1.0)
