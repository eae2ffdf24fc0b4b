"""Pixels that hold no scene: bars, a cut-out's surround, a fisheye's corners."""

import numpy as np

from playdepth.geometry.arrays import Image, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.rectification.warp import Warp


def painted_over(image: Image, mask: Mask | None) -> Image:
    """The image with nothing to match outside the mask: no texture, and no outline along a row."""
    if mask is None:
        return image
    painted = image.copy()
    _bridge_gaps(painted, np.require(mask, bool, ["C", "W"]))
    return painted


def warped_mask(mask: Mask | None, warp: Warp | None) -> Mask | None:
    """The pixels of a warped view that are made of scene alone. None is all of them."""
    if warp is None:
        return mask
    if mask is None:
        return warp.valid
    return warp.valid & (warp(mask * np.uint8(255)) == 255)


@kernel
def _bridge_gaps(image: Image, mask: Mask) -> None:
    """Fade each gap in a row from the colour before it to the colour after it."""
    height, width = mask.shape
    for y in range(height):
        start = 0
        for stop in range(width + 1):
            if stop < width and not mask[y, stop]:
                continue
            for channel in range(3 if start < stop else 0):
                before = after = np.int64(0)
                if stop - start < width:
                    before = np.int64(image[y, start - 1 if start > 0 else stop, channel])
                    after = np.int64(image[y, stop if stop < width else start - 1, channel])
                for x in range(start, stop):
                    image[y, x, channel] = before + (after - before) * (x - start) // (stop - start)
            start = stop + 1
