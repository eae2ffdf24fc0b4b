"""What TensorBoard shows of a depth model."""

import torch
from torch import Tensor

from playdepth.formats.plots import colorize, tile
from playdepth.geometry.arrays import Image

_ROWS = 6


def depth_sheet(images: Tensor, *log_depths: Tensor) -> Image:
    """A row for each of the first images, (B, 3, H, W) in [0, 1], beside its (B, H, W) maps."""
    photos = (255 * images[:_ROWS]).to(torch.uint8).permute(0, 2, 3, 1).cpu().numpy()
    columns = [
        [colorize(-each) for each in maps[:_ROWS].float().cpu().numpy()] for maps in log_depths
    ]
    cells = [cell for row in zip(photos, *columns, strict=True) for cell in row]
    return tile(cells, columns=1 + len(log_depths))
