"""Photometric augmentation of whole batches on the training device, seeded by torch's generator.

Images are (B, 3, H, W) float32 in [0, 1]. No pixel moves, so depth stays valid.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from playdepth.training.augmentation.windows import uniform
from playdepth.world.camera_effects import CameraEffects, Shot, saturation_matrix, tone_curve


def to_float(images: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 to (B, 3, H, W) in [0, 1]."""
    return images.permute(0, 3, 1, 2).float() / 255


def cameras(
    *, recolour: float = 0, blur: float = 0, blur_chance: float = 0.3, noise: float = 0
) -> CameraEffects:
    """The cameras that a recipe's options describe: `blur` in pixels, and `noise` in [0, 1]."""
    return CameraEffects(
        stops=1.05 * recolour,
        tint=0.26 * recolour,
        gamma=0.35 * recolour,
        saturation=0.55 * recolour,
        defocus=blur,
        motion=blur * math.sqrt(12),  # a streak with that sigma
        chance=1 - math.sqrt(1 - blur_chance),  # for each of the two
        noise=255 * noise,
        jpeg=0,
    )


def through_cameras(images: Tensor, effects: CameraEffects) -> Tensor:
    """Each image through a random camera of its own."""
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    return take_shots(images, [effects.draw(rng) for _ in range(len(images))])


def take_shots(images: Tensor, shots: list[Shot]) -> Tensor:
    """`Shot.take` for a batch, without JPEG."""

    def uploaded(values: list[np.ndarray]) -> Tensor:
        return torch.tensor(np.stack(values)).float().to(images.device, non_blocking=True)

    images = images.clone()
    for image, shot in zip(images, shots, strict=True):
        if (kernel := shot.point_spread()) is not None:
            padded = functional.pad(image[None], (len(kernel) // 2,) * 4, "reflect")
            image[:] = functional.conv2d(padded, uploaded([kernel[None]] * 3), groups=3)[0]
    numbers = uploaded([np.array([*shot.gain, shot.gamma, shot.noise / 255]) for shot in shots])
    gain, gamma, noise = numbers[..., None, None].split([3, 1, 1], dim=1)
    mixing = uploaded([saturation_matrix(shot.saturation) for shot in shots])
    images = torch.einsum("bij,bjhw->bihw", mixing, tone_curve(images, gain, gamma))
    if any(shot.noise for shot in shots):
        images.addcmul_(torch.randn_like(images), noise)
    return images.clamp_(0, 1)


def photographed(images: Tensor, depth: Tensor, strength: float = 1.0) -> Tensor:
    """Uneven light, a lens, a sensor and a camera's own processing. `depth` is (B, 1, H, W)."""
    patches = torch.randn(len(images), 1, 4, 5, device=images.device)
    light = functional.interpolate(patches, images.shape[2:], mode="bilinear")
    images = images * (light * uniform(images, 0, 0.25 * strength)).exp()
    images = torch.where(_some(images, 0.12), shallow_focus(images, depth), images)
    contrast = uniform(images, 1 - 0.2 * strength, 1 + 0.4 * strength)
    images = torch.lerp(images.mean((1, 2, 3), keepdim=True), images, contrast)

    effects = cameras(recolour=strength, blur=1.5 * strength, noise=0.04 * strength)
    images = through_cameras(images, replace(effects, tint=0.36 * strength))
    images = torch.where(_some(images, 0.05), images.mean(1, keepdim=True), images)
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


def add_border(images: Tensor, share: float = 0.03, chance: float = 0.2) -> Tensor:
    """Paint a plain margin of up to `share` of each side, as scans and rectified frames have."""
    height, width = images.shape[2:]
    margins = uniform(images, 0, share, 4) * _some(images, chance)
    left, right, top, bottom = margins.split(1, dim=1)
    x = (torch.arange(width, device=images.device) + 0.5) / width
    y = (torch.arange(height, device=images.device)[:, None] + 0.5) / height
    outside = ((x < left) | (x > 1 - right)) | ((y < top) | (y > 1 - bottom))
    return torch.where(outside, uniform(images, -1, 2).clamp(0, 1), images)


def _some(images: Tensor, share: float) -> Tensor:
    return uniform(images, 0, 1) < share


def _box(maps: Tensor, side: int) -> Tensor:
    return functional.avg_pool2d(maps, side, 1, side // 2, count_include_pad=False)
