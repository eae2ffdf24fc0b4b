"""Making a batch of renders as unruly as real photos, on the training device.

Images are (B, 3, H, W) float32 in [0, 1]. No pixel moves, so depth stays valid.
"""

import torch
from torch import Tensor
from torch.nn import functional

from playdepth.training.augment import add_border, add_noise, blur, recolour, uniform


def photographed(images: Tensor, depth: Tensor, strength: float = 1.0) -> Tensor:
    """Uneven light, a lens, a sensor and a camera's own processing. `depth` is (B, 1, H, W)."""
    patches = torch.randn(len(images), 1, 4, 5, device=images.device)
    light = functional.interpolate(patches, images.shape[2:], mode="bilinear")
    images = images * (light * uniform(images, 0, 0.25 * strength)).exp()
    images = torch.where(_some(images, 0.12), shallow_focus(images, depth), images)
    images = blur(images, 1.5 * strength)

    cast = uniform(images, -0.2, 0.2, 3) * _some(images, 0.3)
    images = recolour(images * (strength * cast).exp(), strength)
    images = torch.where(_some(images, 0.05), images.mean(1, keepdim=True), images)
    contrast = uniform(images, 1 - 0.2 * strength, 1 + 0.4 * strength)
    images = torch.lerp(images.mean((1, 2, 3), keepdim=True), images, contrast)

    images = add_noise(images, 0.04 * strength)
    sharpened = images + uniform(images, -1, 1).relu() * (images - _box(images, 3))
    return add_border(sharpened.clamp(0, 1), 0.025, chance=0.3)


def shallow_focus(images: Tensor, depth: Tensor) -> Tensor:
    """Blur what lies behind the subject, which is taken to be the nearest thing at the centre."""
    inverse = (1 / depth.clamp(min=1e-3)).nan_to_num()
    height, width = depth.shape[2:]
    centre = inverse[:, :, height // 3 : 2 * height // 3, width // 3 : 2 * width // 3]
    behind = 1 - inverse / centre.amax((2, 3), keepdim=True).clamp(min=1e-6)
    softness = (2 * behind - 0.4).clamp(0, 1)
    # Weighting by softness keeps the sharp subject from bleeding into its background.
    spread = _box(_box(torch.cat([images * softness, softness], dim=1), 7), 5)
    return torch.lerp(images, spread[:, :3] / spread[:, 3:].clamp(min=1e-6), softness)


def _some(images: Tensor, share: float) -> Tensor:
    return uniform(images, 0, 1) < share


def _box(maps: Tensor, side: int) -> Tensor:
    return functional.avg_pool2d(maps, side, 1, side // 2, count_include_pad=False)
