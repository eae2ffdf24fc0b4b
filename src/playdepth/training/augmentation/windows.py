"""Zoom, crop and flip, for an image together with its ground truth and its camera.

In a batch, a camera is a row of `intrinsics`: fx, fy, cx and cy in the units of `grid_sample`,
where an image spans -1 to 1 on each axis. So resizing leaves them as they are. NaN is unknown.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from playdepth.core.sample import Sample
from playdepth.geometry import Camera, Kind
from playdepth.models.network_input import fit_image

type Size = tuple[int, int]
"""Width and height."""


def single_view(
    sample: Sample, size: Size, rng: np.random.Generator | None, *layers: str
) -> dict[str, np.ndarray] | None:
    """The image, depth, intrinsics and those of `layers` that the sample has, at `size`.

    They are of the largest window with that shape: anywhere, or with no `rng` in the centre.
    None if the depth is not known up to a scale.
    """
    if sample.depth is None or sample.kind not in (Kind.METRIC, Kind.SCALE):
        return None
    height, width = sample.left.shape[:2]
    scale = min(width / size[0], height / size[1])
    rows, columns = max(round(size[1] * scale), 1), max(round(size[0] * scale), 1)
    place = 0.5 if rng is None else rng.random()
    top, left = round((height - rows) * place), round((width - columns) * place)
    window = slice(top, top + rows), slice(left, left + columns)

    truths = {name: getattr(sample, name) for name in ("depth", *layers)}
    if sample.depth.shape != (height, width):  # Make3D's is coarser
        truths["depth"] = fit_map(sample.depth, (width, height))
    view = {name: fit_map(each[window], size) for name, each in truths.items() if each is not None}
    with np.errstate(over="ignore"):  # past 65 km is as good as sky
        view["depth"] = view["depth"].astype(np.float16)
    view["intrinsics"] = _intrinsics(sample.camera and sample.camera.cropped(*window))
    return view | {"image": fit_image(sample.left[window], size)}


def fit_map(values: np.ndarray, size: Size) -> np.ndarray:
    """Ground truth at `size`, by the nearest pixel: blending would invent depths at edges."""
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)


def mirrored_view(view: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The image, depth and intrinsics of `single_view`, with left and right exchanged."""
    maps = {name: view[name][:, ::-1].copy() for name in ("image", "depth")}
    return maps | {"intrinsics": view["intrinsics"] * np.array([1, 1, -1, 1], np.float32)}


class Windows(NamedTuple):
    """A window in each image of a batch. Both are (B, 2, 1, 1), for x and then y."""

    centre: Tensor
    share: Tensor
    """Of each side. A negative one is a mirror."""

    @classmethod
    def random(cls, share: Tensor, *, shift: Tensor | float = 1.0, flips: float = 0.0) -> Self:
        """Windows that span `share`, (B, 1, 1, 1), of each side. The share `flips` is mirrored.

        `shift` 0 centres them, and 1 lets them lie anywhere inside the image.
        """
        centre = uniform(share, -1, 1, 2) * (1 - share) * shift
        across = torch.where(uniform(share, 0, 1) < flips, -share, share)
        return cls(centre, torch.cat([across, share], dim=1))

    def inside(self, across: float, down: float) -> Windows:
        """The same windows in the middle part of the image that has these shares of its sides."""
        part = torch.tensor([across, down]).to(self.share.device, non_blocking=True)[:, None, None]
        return Windows(self.centre * part, self.share * part)

    def cut(self, maps: Tensor, size: Size, *, nearest: bool = False) -> Tensor:
        """(B, C, H, W) maps inside the windows, at `size`. Ground truth needs `nearest`."""
        x, y = ((2 * torch.arange(side, device=maps.device) + 1) / side - 1 for side in size)
        columns = self.centre[:, 0] + self.share[:, 0] * x
        rows = self.centre[:, 1] + self.share[:, 1] * y[:, None]
        grid = torch.stack(torch.broadcast_tensors(columns, rows), dim=-1)
        mode = "nearest" if nearest else "bilinear"
        return functional.grid_sample(maps.float(), grid, mode, "border", align_corners=False)

    def intrinsics(self, whole: Tensor) -> Tensor:
        """The windows' (B, 4) cameras, from those of the whole images."""
        focal, principal = whole.chunk(2, dim=1)
        centre, share = self.centre.flatten(1), self.share.flatten(1)
        return torch.cat([focal / share.abs(), (principal - centre) / share], dim=1)


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(B, channels, 1, 1) draws from torch's generator: a set for each image of a batch."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def _intrinsics(camera: Camera | None) -> np.ndarray:
    if camera is None:
        return np.full(4, np.nan, np.float32)
    # At 2x2 pixels an image spans two units, and its middle is at 0.5.
    unit = camera.resized(2, 2)
    return np.array([unit.fx, unit.fy, unit.cx - 0.5, unit.cy - 0.5], np.float32)
