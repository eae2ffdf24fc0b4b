"""Birchfield and Tomasi's dissimilarity (1998) of horizontal gradients, as OpenCV's SGBM has it.

A value is compared with the whole interval that the other view passes through within half a pixel,
so the cost does not depend on where the pixel grid happens to fall.
"""

from typing import Any

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.costs.descriptors import sobel
from playdepth.stereo.matching.lanes import LANES, distance, maximum, mean, minimum, store
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, unpadded_width


@kernel
def describe_row(image: Grey, y: int, planes: Bytes) -> None:
    """The gradient, and the two ends of its interval."""
    for x in range(0, unpadded_width(image), LANES):
        at = (y + RADIUS) * image.shape[1] + MARGIN + x
        value = sobel(image, at)
        before, after = mean(value, sobel(image, at - 1)), mean(value, sobel(image, at + 1))
        store(planes, x, value)
        store(planes, planes.shape[1] + x, minimum(value, minimum(before, after)))
        store(planes, 2 * planes.shape[1] + x, maximum(value, maximum(before, after)))


@kernel
def compare(a: Any, b: Any) -> Any:
    # Subtraction stops at zero, so each sum is the distance from a value to an interval.
    dissimilarity = minimum((a[0] - b[2]) + (b[1] - a[0]), (b[0] - a[2]) + (a[1] - b[0]))
    # It is zero over several disparities on a slope, so the plain difference breaks the tie.
    return minimum(dissimilarity, 10) * 2 + minimum(distance(a[0], b[0]), 6) * 2
