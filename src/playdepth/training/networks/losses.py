"""The papers' losses, on (B, H, W) maps with a mask of valid pixels.

Each is computed in float32, for each image, and averaged over the images that have a valid pixel.
Whatever lies outside the mask, NaN included, reaches neither the value nor the gradient.
"""

import torch
from torch import Tensor
from torch.nn import functional

NEAREST = 1e-3
"""Depth at or below this is a sensor's way of saying "unknown"."""
_ROOT_FLOOR = 2**-6  # keeps the root's slope finite at zero


def log_depth(depth: Tensor, far: float = 1000.0) -> tuple[Tensor, Tensor, Tensor]:
    """ln(depth) capped at `far`, where it is known (sky included), and where it is sky."""
    depth = depth.float()
    valid = depth > NEAREST
    return torch.where(valid, depth, 1.0).clamp(max=far).log(), valid, depth.isposinf()


def image_mean(values: Tensor, valid: Tensor) -> Tensor:
    """Each image's mean over its valid pixels, as (B, 1, 1); 0 where it has none."""
    total = torch.where(valid, values.float(), 0.0).sum((1, 2), keepdim=True)
    return total / valid.sum((1, 2), keepdim=True).clamp(min=1)


def masked_mean(values: Tensor, valid: Tensor) -> Tensor:
    """The mean of `image_mean` over the images that have a valid pixel."""
    return _over_images(image_mean(values, valid), valid)


def scale_invariant(
    predicted: Tensor, true: Tensor, valid: Tensor, weight: float = 1.0, *, root: bool = False
) -> Tensor:
    """mean(D^2) - weight mean(D)^2, where D is the difference of two log depth maps.

    At weight 1 this is Eq. 2 of "Playing for Depth", and ignores scale. The stereo report calls
    the weight lambda. `root` takes each image's square root, so that a landscape's large errors
    do not drown a room's small ones.
    """
    residual = _residual(predicted, true, valid)
    mean = image_mean(residual, valid)
    # Subtracting the mean first keeps the variance exact when the scale is far off.
    variance = image_mean((residual - mean).square(), valid)
    loss = variance + (1 - weight) * mean.square()
    if root:
        loss = (loss + _ROOT_FLOOR**2).sqrt() - _ROOT_FLOOR
    return _over_images(loss, valid)


def gradient_matching(
    predicted: Tensor, true: Tensor, valid: Tensor, *, scales: int = 4, power: int = 2
) -> Tensor:
    """The steps of D between valid neighbours, summed over strides 1, 2, 4...: Eq. 3 and 4.

    The paper calls this total variation, and squares the steps. Power 1 gives sharper edges.
    """
    residual = _residual(predicted, true, valid)
    total = torch.zeros(len(residual), device=residual.device)
    for stride in (2**scale for scale in range(scales)):
        level, known = residual[:, ::stride, ::stride], valid[:, ::stride, ::stride]
        across = level.diff(dim=2) * (known[:, :, 1:] & known[:, :, :-1])
        down = level.diff(dim=1) * (known[:, 1:] & known[:, :-1])
        penalty = torch.square if power == 2 else torch.abs
        steps = penalty(across).sum((1, 2)) + penalty(down).sum((1, 2))
        total = total + steps / known.sum((1, 2)).clamp(min=1)
    return _over_images(total, valid)


def normal_loss(predicted: Tensor, true: Tensor) -> Tensor:
    """One minus the cosine between (B, 3, H, W) normals. A true one that is NaN or 0 is unknown."""
    true = true.float().nan_to_num()
    cosine = (functional.normalize(predicted.float(), dim=1, eps=1e-4) * true).sum(1)
    return masked_mean(1 - cosine, true.square().sum(1) > 0.25)


def class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy of (B, C, H, W) logits. A class of C or more is unknown."""
    valid = classes < logits.shape[1]
    entropy = functional.cross_entropy(logits.float(), classes.long() * valid, reduction="none")
    return masked_mean(entropy, valid)


def _residual(predicted: Tensor, true: Tensor, valid: Tensor) -> Tensor:
    return torch.where(valid, predicted.float() - true.float(), 0.0)


def _over_images(values: Tensor, valid: Tensor) -> Tensor:
    return values.sum() / valid.flatten(1).any(1).sum().clamp(min=1)
