"""Filtered reads from textures, which lie end to end in one (N, 4) array of bytes.

A texture's number is the row where it starts. That row holds its finest level, and the mip levels
follow from the coarsest: level n is 2**n texels square. Each repeats its first row and column, so
that bilinear taps need no wrapping.
"""

import math

import numpy as np

from playdepth.world.render.floats import Floats, float_bits, inlined, load, pack, upper
from playdepth.world.render.vectors import mix

MAX_LEVEL = 11
LEVEL_STARTS = np.cumsum([1] + [((1 << level) + 1) ** 2 for level in range(MAX_LEVEL + 1)])
_MAX_TAPS = 3


@inlined
def finest_level(texels: np.ndarray, texture: int) -> int:
    return int(texels[texture, 0])


@inlined
def bilinear(texels: np.ndarray, texture: int, level: int, u: float, v: float) -> Floats:
    """One mip level's four channels, 0 to 255, at (u, v) in tiles."""
    size = 1 << level
    x, y = u * size - 0.5, v * size - 0.5
    column, row = np.floor(x), np.floor(y)
    first = texture + LEVEL_STARTS[level]
    first += (int(row) & (size - 1)) * (size + 1) + (int(column) & (size - 1))
    pair = mix(load(texels, first), load(texels, first + size + 1), y - row)
    return mix(pair, upper(pair), x - column)


@inlined
def rough_log2(value: float) -> float:
    """Within 0.09, which is enough to choose a mip level."""
    return float_bits(value) / (1 << 23) - 127.0


@inlined
def sample(
    texels: np.ndarray, texture: int, u: float, v: float, du: float, dv: float, width: float
) -> Floats:
    """The mean of a texture, 0 to 1, over a footprint `width` wide that stretches by (du, dv)."""
    finest = finest_level(texels, texture)
    size, length = 1 << finest, math.sqrt(du * du + dv * dv)
    taps = max(1, min(_MAX_TAPS, int(length / max(width, 1.0 / size) + 0.3)))
    blur = min(max(rough_log2(max(width, length / taps) * size) - 0.3, 0.0), finest - 0.001)
    level = finest - int(blur)
    summed = pack(0.0, 0.0, 0.0, 0.0)
    for tap in range(taps):
        along = (tap + 0.5) / taps - 0.5
        x, y = u + along * du, v + along * dv
        texel = bilinear(texels, texture, level, x, y)
        if blur > 0:
            texel = mix(texel, bilinear(texels, texture, level - 1, x, y), blur - int(blur))
        summed += texel
    return summed * (1.0 / (255 * taps))
