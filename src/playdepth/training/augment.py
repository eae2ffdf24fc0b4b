"""Augmentation of whole batches on the training device, drawn from torch's generator.

Images are (B, 3, H, W) float32 in [0, 1]. These are the batched counterparts of
`world.camera_effects`, for examples that are held on a GPU and never pass through a loader again.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional


def to_float(images: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 to (B, 3, H, W) in [0, 1]."""
    return images.permute(0, 3, 1, 2).float() / 255


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(B, channels, 1, 1) draws: one set for each image of the batch `like`."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def random_windows(
    like: Tensor,
    size: tuple[int, int],
    share: Tensor,
    *,
    shift: Tensor | float = 1.0,
    mirrored: Tensor | None = None,
) -> Tensor:
    """A grid for `resample`, of `size` (width, height), with one window for each image.

    A window spans `share` (B, 1, 1, 1) of each side. `shift` 0 centres it, and 1 lets it lie
    anywhere inside the image.
    """
    width, height = size
    centre = uniform(like, -1, 1, 2) * (1 - share) * shift
    x = (2 * torch.arange(width, device=like.device) + 1) / width - 1
    y = (2 * torch.arange(height, device=like.device)[:, None] + 1) / height - 1
    x_share = share if mirrored is None else torch.where(mirrored, -share, share)
    columns, rows = centre[:, :1] + x_share * x, centre[:, 1:] + share * y
    return torch.stack(torch.broadcast_tensors(columns[:, 0], rows[:, 0]), dim=-1)


def resized(grid: Tensor, size: tuple[int, int]) -> Tensor:
    """The same windows with another number of pixels."""
    planes = functional.interpolate(grid.permute(0, 3, 1, 2), size[::-1], mode="bilinear")
    return planes.permute(0, 2, 3, 1)


def resample(maps: Tensor, grid: Tensor, *, nearest: bool = False) -> Tensor:
    """(B, C, H, W) maps inside the grid's windows. Ground truth needs `nearest`."""
    mode = "nearest" if nearest else "bilinear"
    return functional.grid_sample(maps.float(), grid, mode, "border", align_corners=False)


def recolour(images: Tensor, strength: float = 1.0) -> Tensor:
    """Random saturation, white balance, exposure and tone curve."""
    grey = images.mean(1, keepdim=True)
    images = torch.lerp(grey, images, 1 + strength * uniform(images, -0.6, 0.5))
    gain = strength * (uniform(images, -0.12, 0.12, 3) + uniform(images, -0.35, 0.3))
    gamma = strength * uniform(images, -0.35, 0.35)
    return (images * gain.exp()).clamp(0, 1) ** gamma.exp()


def blur(images: Tensor, sigma: float = 1.5, chance: float = 0.3) -> Tensor:
    """Blur a share `chance` of the images by up to `sigma` pixels.

    Each kernel is a Gaussian with two axes of its own at any angle: round ones are defocus, and
    thin ones are motion.
    """
    count, channels, height, width = images.shape
    reach = math.ceil(2 * sigma)
    taps = torch.arange(-reach, reach + 1, device=images.device)
    angle = uniform(images, 0, math.pi)
    long = uniform(images, 0, sigma) * (uniform(images, 0, 1) < chance)
    short = long * uniform(images, 0, 2).clamp(max=1)
    along = (taps * angle.cos() + taps[:, None] * angle.sin()) / long.clamp(min=0.2)
    across = (taps[:, None] * angle.cos() - taps * angle.sin()) / short.clamp(min=0.2)
    kernels = (-(along.square() + across.square()) / 2).exp()
    kernels = (kernels / kernels.sum((2, 3), keepdim=True)).expand(-1, channels, -1, -1)
    planes = functional.pad(images, (reach,) * 4, "replicate").flatten(0, 1)[None].contiguous()
    blurred = functional.conv2d(planes, kernels.flatten(0, 1)[:, None], groups=count * channels)
    return blurred.reshape(count, channels, height, width)


def add_noise(images: Tensor, sigma: float = 0.03) -> Tensor:
    """Sensor noise of up to `sigma`, and mostly much less."""
    level = sigma * uniform(images, 0, 1).square()
    return torch.addcmul(images, torch.randn_like(images), level).clamp(0, 1)


def add_border(images: Tensor, share: float = 0.03, chance: float = 0.2) -> Tensor:
    """Paint a plain margin of up to `share` of each side, as scans and rectified frames have."""
    height, width = images.shape[2:]
    margins = uniform(images, 0, share, 4) * (uniform(images, 0, 1) < chance)
    left, right, top, bottom = margins.split(1, dim=1)
    x = (torch.arange(width, device=images.device) + 0.5) / width
    y = (torch.arange(height, device=images.device)[:, None] + 0.5) / height
    outside = ((x < left) | (x > 1 - right)) | ((y < top) | (y > 1 - bottom))
    return torch.where(outside, uniform(images, -1, 2).clamp(0, 1), images)
