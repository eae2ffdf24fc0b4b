"""Textures with their mip levels. A built-in one is painted on first use, and kept.

A pattern is (size, size, 4) in [0, 1]: the weights of a material's second, third and fourth
colours, then a shade that is neutral at 0.5. Pictures use the weights as red, green and blue.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from playdepth.geometry.arrays import Map
from playdepth.world.noise import fractal
from playdepth.world.render.texels import LEVEL_STARTS
from playdepth.world.shapes.bank import seeded

SIZE = 256
X, Y = np.meshgrid(*[(np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE] * 2)
Painter = Callable[[np.random.Generator], Map]

NEUTRAL = 128
"""The fourth channel of a texel that is not shaded."""


@dataclass(frozen=True, eq=False)
class Texture:
    texels: np.ndarray
    """As `render.texels` lays them out."""

    @classmethod
    def of(cls, image: np.ndarray) -> Self:
        """From four channels of bytes, in a square whose side is a power of two."""
        finest = len(image).bit_length() - 1
        texels = np.empty((LEVEL_STARTS[finest + 1], 4), np.uint8)
        texels[0] = finest
        for level in range(finest, -1, -1):
            wrapped = cv2.copyMakeBorder(image, 0, 1, 0, 1, cv2.BORDER_WRAP)
            texels[LEVEL_STARTS[level] : LEVEL_STARTS[level + 1]] = wrapped.reshape(-1, 4)
            half = max(len(image) // 2, 1)
            image = cv2.resize(image, (half, half), interpolation=cv2.INTER_AREA)
        return cls(texels)


def layers(
    second: ArrayLike = 0, third: ArrayLike = 0, fourth: ArrayLike = 0, *, shade: ArrayLike = 1
) -> Map:
    """A pattern from masks that are painted in order, each over the last."""
    pattern = np.empty((SIZE, SIZE, 4), np.float32)
    for channel, layer in enumerate((second, third, fourth, np.multiply(shade, 0.5))):
        pattern[..., channel] = np.clip(layer, 0, 1)
    pattern[..., 1] *= 1 - pattern[..., 2]
    pattern[..., 0] *= 1 - pattern[..., 1] - pattern[..., 2]
    return pattern


def painted(pattern: Map) -> Texture:
    return Texture.of(cv2.convertScaleAbs(np.maximum(pattern, 0), alpha=255))


def texture(variants: int) -> Callable[[Painter], Callable[[Random], Texture]]:
    """Turn a painter into a function that draws one of its variants."""

    def decorate(painter: Painter) -> Callable[[Random], Texture]:
        variant = cache(lambda number: painted(painter(seeded(painter.__name__, number))))
        return lambda rng: variant(rng.randrange(variants))

    return decorate


def _grime() -> Map:
    """Three independent fields, for dirt, puddles and ripples."""
    rng = seeded("grime")
    return np.dstack([0.5 + 0.16 * fractal(rng, SIZE, 1.45, lowest=3) for _ in range(4)])


GRIME = painted(_grime())
BLANK = painted(layers()[:2, :2])
