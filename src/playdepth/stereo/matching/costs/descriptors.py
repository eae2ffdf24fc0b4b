"""A row of descriptors: `PLANES` bytes for each pixel, stored as (PLANES, columns)."""

from typing import Any

import numpy as np

from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.lanes import as_bytes, as_words, load, minimum
from playdepth.stereo.matching.padding import Bytes

PLANES = 4


@kernel(forceinline=True)
def consecutive(planes: Bytes, x: int) -> Any:
    """The descriptors of LANES pixels from `x` on."""
    step = planes.shape[1]
    return (
        load(planes, x),
        load(planes, x + step),
        load(planes, x + 2 * step),
        load(planes, x + 3 * step),
    )


@kernel(forceinline=True)
def broadcast(planes: Bytes, x: int) -> Any:
    """One pixel's descriptor in every lane."""
    at = np.uintp(x)
    return (
        as_bytes(planes[0, at]),
        as_bytes(planes[1, at]),
        as_bytes(planes[2, at]),
        as_bytes(planes[3, at]),
    )


@kernel
def sobel(image: Bytes, at: int) -> Any:
    """128 plus half the horizontal Sobel gradient, for LANES pixels from a flat index on."""
    gradient = _column_sum(image, at + 1) + 256 - _column_sum(image, at - 1)
    return as_bytes(minimum(gradient >> 1, 255))


@kernel
def _column_sum(image: Bytes, at: int) -> Any:
    above, below = load(image, at - image.shape[1]), load(image, at + image.shape[1])
    return as_words(above) + as_words(load(image, at)) * 2 + as_words(below)
