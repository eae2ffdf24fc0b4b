"""The matching cost: a census transform, which ignores exposure, plus a horizontal gradient."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey, Image
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    as_words,
    count_bits,
    distance,
    load,
    minimum,
    store,
    where,
)

Bytes = NDArray[np.uint8]

MARGIN = LANES
"""Columns on each side of a framed image, so that kernels need no border cases."""
RADIUS = 3
"""Rows above and below a framed image, and the reach of a descriptor."""
PLANES = 4
"""Bytes in a descriptor: three of census bits, then the gradient."""
GRADIENT_CAP = 8
UNSEEN_COST = 14
"""For a match outside the other image: a surface may go on there, but any real match wins."""

# Every second pixel of a 7x7 window: the reach of 48 neighbours for the price of 24.
_NEIGHBOURS = np.array(
    [(y, x) for y in range(-3, 4) for x in range(-3, 4) if (x + y) % 2 == 0 and (x or y)]
).reshape(3, 8, 2)


def to_grey(image: Image) -> Grey:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def framed(grey: Grey) -> Grey:
    """The image inside the border that `describe_row` reads."""
    border = (RADIUS, RADIUS, MARGIN, 2 * MARGIN)
    return cv2.copyMakeBorder(grey, *border, cv2.BORDER_REPLICATE)


@kernel(inline="always")
def unframed_width(frame: Grey) -> int:
    return frame.shape[1] - 3 * MARGIN


@kernel
def describe_row(frame: Grey, y: int, planes: Bytes) -> None:
    """Write row y's descriptors into `planes`, (PLANES, at least the width plus LANES)."""
    stride = frame.shape[1]
    for x in range(0, unframed_width(frame), LANES):
        at = (y + RADIUS) * stride + MARGIN + x
        centre = load(frame, at)
        for plane in range(3):
            bits = as_bytes(0)
            for bit in range(8):
                dy, dx = _NEIGHBOURS[plane, bit, 0], _NEIGHBOURS[plane, bit, 1]
                bits |= where(load(frame, at + dy * stride + dx) < centre, as_bytes(1 << bit), 0)
            store(planes, plane * planes.shape[1] + x, bits)
        sobel = _column_sum(frame, at + 1) + 256 - _column_sum(frame, at - 1)
        store(planes, 3 * planes.shape[1] + x, as_bytes(minimum(sobel >> 1, 255)))


@kernel
def census(frame: Grey) -> NDArray[np.uint32]:
    """Each pixel's census bits as one number, (H, W), for looking up single matches."""
    width = unframed_width(frame)
    bits = np.empty((len(frame) - 2 * RADIUS, width), np.uint32)
    planes = np.empty((PLANES, width + LANES), np.uint8)
    for y in range(len(bits)):
        describe_row(frame, y, planes)
        for x in range(width):
            bits[y, x] = planes[0, x] | planes[1, x] << 8 | planes[2, x] << 16
    return bits


@kernel
def _column_sum(frame: Grey, at: int) -> Any:
    above, below = load(frame, at - frame.shape[1]), load(frame, at + frame.shape[1])
    return as_words(above) + as_words(load(frame, at)) * 2 + as_words(below)


@kernel(inline="always")
def gather(planes: Bytes, at: int) -> Any:
    """The descriptors of LANES consecutive pixels."""
    step = planes.shape[1]
    return (
        load(planes, at),
        load(planes, at + step),
        load(planes, at + 2 * step),
        load(planes, at + 3 * step),
    )


@kernel(inline="always")
def repeat(planes: Bytes, x: int) -> Any:
    """One pixel's descriptor in every lane."""
    at = np.uintp(x)
    return (
        as_bytes(planes[0, at]),
        as_bytes(planes[1, at]),
        as_bytes(planes[2, at]),
        as_bytes(planes[3, at]),
    )


@kernel
def compare(a: Any, b: Any) -> Any:
    """The cost of matching two vectors of descriptors, from 0 to 24 + GRADIENT_CAP."""
    census = count_bits(a[0] ^ b[0]) + count_bits(a[1] ^ b[1]) + count_bits(a[2] ^ b[2])
    return census + minimum(distance(a[3], b[3]), GRADIENT_CAP)
