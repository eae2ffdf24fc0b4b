"""Every texture that this process has used, with its mip levels. Each is painted on first use.

A pattern is (size, size, 4) in [0, 1]: the weights of a material's second, third and fourth
colours, then a shade that is neutral at 0.5. Pictures use the weights as red, green and blue.
"""

import threading
from collections.abc import Callable
from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import ArrayLike

from playdepth.geometry.arrays import Map
from playdepth.world.noise import fractal
from playdepth.world.render.surface import GRIME_TEXTURE, LEVEL_STARTS, LEVELS, TEXTURE_SIZE
from playdepth.world.shapes.bank import seeded

SIZE = TEXTURE_SIZE
X, Y = np.meshgrid(*[(np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE] * 2)
Painter = Callable[[np.random.Generator], Map]

_CAPACITY = 512
texels = np.zeros((_CAPACITY, LEVEL_STARTS[-1], 4), np.uint8)  # untouched rows take no memory
_used = 0
_lock = threading.Lock()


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


def _store(pattern: Map) -> int:
    global _used
    with _lock:
        number, _used = _used, _used + 1
    level = cv2.convertScaleAbs(np.maximum(pattern, 0), alpha=255)
    for index in range(LEVELS):
        size = SIZE >> index
        level = cv2.resize(level, (size, size), interpolation=cv2.INTER_AREA)
        wrapped = cv2.copyMakeBorder(level, 0, 1, 0, 1, cv2.BORDER_WRAP)
        texels[number, LEVEL_STARTS[index] : LEVEL_STARTS[index + 1]] = wrapped.reshape(-1, 4)
    return number


def texture(variants: int) -> Callable[[Painter], Callable[[Random], int]]:
    """Turn a painter into a function that draws one of its variants' texture numbers."""

    def decorate(painter: Painter) -> Callable[[Random], int]:
        number = cache(lambda variant: _store(painter(seeded(painter.__name__, variant))))
        return lambda rng: number(rng.randrange(variants))

    return decorate


def _grime() -> Map:
    """Three independent fields, for dirt, puddles and ripples."""
    rng = seeded("grime")
    return np.dstack([0.5 + 0.16 * fractal(rng, SIZE, 1.45, lowest=3) for _ in range(4)])


if _store(_grime()) != GRIME_TEXTURE:
    raise AssertionError("The kernels expect the grime first.")
BLANK = _store(layers())
