"""Which pixels count for each benchmark's depth scores, and how images are averaged."""

import math
from dataclasses import dataclass
from enum import StrEnum

from playdepth.runtime.errors import InputError


class Averaging(StrEnum):
    MEAN = "mean over images"
    POOLED = "pooled over pixels"
    WEIGHTED = "weighted mean over images"


Window = tuple[float, float, float, float]
"""Top, bottom, left and right, as shares of the height and width."""

WHOLE: Window = (0, 1, 0, 1)


def slices(window: Window, shape: tuple[int, ...]) -> tuple[slice, slice]:
    sides = (shape[0], shape[0], shape[1], shape[1])
    # The margin keeps 45 / 480 * 480 from being truncated to 44.
    top, bottom, left, right = (
        int(at * side + 1e-6) for at, side in zip(window, sides, strict=True)
    )
    return slice(top, bottom), slice(left, right)


@dataclass(frozen=True)
class DepthProtocol:
    name: str
    crop_name: str = "no crop"
    crop: Window = WHOLE
    """The part of the truth that is scored."""
    near: float = 0.0
    far: float = math.inf
    """Truth outside the range is left out, and predictions are clipped to it."""
    averaging: Averaging = Averaging.MEAN
    shown: Window = WHOLE
    """The part of the image that the model is given. If not all, it is taken to cover `crop`."""
    grid: tuple[int, int] | None = None
    """The height and width to which truth is resampled."""
    moments: tuple[float, float] | None = None
    """The mean and deviation that an ordinal prediction is given."""
    log10_rmse: bool = False

    @property
    def description(self) -> str:
        cap = f"cap {self.far:g} m" if self.far < math.inf else "no cap"
        return f"protocol {self.name}: {self.crop_name}, {cap}"


_EIGEN: Window = (45 / 480, 471 / 480, 41 / 640, 601 / 640)
_GARG: Window = (0.40810811, 0.99189189, 0.03594771, 0.96405229)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        DepthProtocol("all"),
        DepthProtocol("nyu", "Eigen crop", _EIGEN, 0.001, 10, moments=(2.8425, 0.6148)),
        DepthProtocol("kitti", "Garg crop", _GARG, 0.001, 80),
        DepthProtocol("kitti-stereo", near=0.001, far=80),
        DepthProtocol("make3d-c1", far=70, averaging=Averaging.POOLED, grid=(460, 345)),
        DepthProtocol("make3d-c2", averaging=Averaging.POOLED, grid=(460, 345)),
        DepthProtocol(
            "make3d-monodepth2",
            "central band, RMSE-log in base 10",
            (17 / 55, 38 / 55, 0, 1),
            far=70,
            shown=(710 / 2272, 1562 / 2272, 0, 1),
            log10_rmse=True,
        ),
    )
}

_DEFAULTS = {
    "nyu": ("nyu",),
    "kitti-depth": ("kitti",),
    "kitti2012": ("kitti-stereo",),
    "kitti2015": ("kitti-stereo",),
    "make3d": ("make3d-c1", "make3d-c2"),
}


def protocols_for(benchmark: str, name: str | None = None) -> list[DepthProtocol]:
    """The named protocol, or else the benchmark's own. All show the model the same pixels."""
    if name is not None and name not in PROTOCOLS:
        raise InputError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return [PROTOCOLS[each] for each in ((name,) if name else _DEFAULTS.get(benchmark, ("all",)))]
