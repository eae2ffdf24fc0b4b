"""The census transform (Zabih and Woodfill, 1994), plus a truncated horizontal gradient.

A census holds one bit for each neighbour: whether it is darker than the centre. So it ignores
exposure. Two are compared by their Hamming distance.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.costs.descriptors import PLANES, sobel
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    count_bits,
    distance,
    load,
    minimum,
    store,
    where,
)
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, unpadded_width

GRADIENT_CAP = 8
GRADIENT_PLANE = 3

# Every second pixel of a 7x7 window: the reach of 48 neighbours for the price of 24.
_NEIGHBOURS = np.array(
    [(y, x) for y in range(-3, 4) for x in range(-3, 4) if (x + y) % 2 == 0 and (x or y)]
).reshape(3, 8, 2)


@kernel
def describe_row(image: Grey, y: int, planes: Bytes) -> None:
    """Three planes of census bits, and then the gradient."""
    stride = image.shape[1]
    for x in range(0, unpadded_width(image), LANES):
        at = (y + RADIUS) * stride + MARGIN + x
        centre = load(image, at)
        for plane in range(3):
            bits = as_bytes(0)
            for bit in range(8):
                dy, dx = _NEIGHBOURS[plane, bit, 0], _NEIGHBOURS[plane, bit, 1]
                bits |= where(load(image, at + dy * stride + dx) < centre, as_bytes(1 << bit), 0)
            store(planes, plane * planes.shape[1] + x, bits)
        store(planes, GRADIENT_PLANE * planes.shape[1] + x, sobel(image, at))


@kernel
def compare(a: Any, b: Any) -> Any:
    hamming = count_bits(a[0] ^ b[0]) + count_bits(a[1] ^ b[1]) + count_bits(a[2] ^ b[2])
    return hamming + minimum(distance(a[3], b[3]), GRADIENT_CAP)


@kernel
def census_transform(image: Grey) -> NDArray[np.uint32]:
    """Each pixel's census bits as one number, (H, W), for looking up single matches."""
    width = unpadded_width(image)
    bits = np.empty((len(image) - 2 * RADIUS, width), np.uint32)
    planes = np.empty((PLANES, width + LANES), np.uint8)
    for y in range(len(bits)):
        describe_row(image, y, planes)
        for x in range(width):
            bits[y, x] = planes[0, x] | planes[1, x] << 8 | planes[2, x] << 16
    return bits
