"""Samples of any depth as 8 bits. All views get one scale, so that their brightness agrees."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playdepth.formats.colour import from_light
from playdepth.runtime.errors import InputError

_WHITE_LEVELS = (255, 1023, 4095, 16383, 65535)
_NARROW = 0.25
"""Samples that span less than this share of white would be left with too few greys."""


def quantise(view: NDArray[Any], views: Sequence[NDArray[Any]]) -> NDArray[np.uint8]:
    """One of `views`, whose samples are already spaced for the eye."""
    black, white = _black_and_white(views)
    scaled = np.multiply(
        view - np.float32(black) if black else view, 255 / (white - black), dtype=np.float32
    )
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


def expose(view: NDArray[Any], views: Sequence[NDArray[Any]]) -> NDArray[np.uint8]:
    """One of `views`, whose samples are in proportion to light, in any unit."""
    sample = _sample(views)
    white = 1.0
    if sample.size:
        typical, bright = np.quantile(sample, (0.5, 0.99))
        if not 0.05 < bright <= 1.25:
            white = min(bright, 20 * typical)  # lamps and windows burn out before the rest is lost
    return from_light(np.nan_to_num(np.divide(view, white, dtype=np.float32), copy=False))


def _black_and_white(views: Sequence[NDArray[Any]]) -> tuple[float, float]:
    lowest = float(np.min([view.min() for view in views]))
    peak = float(np.max([view.max() for view in views]))
    if not math.isfinite(lowest + peak) or lowest < -0.25 * max(peak, 1):
        raise InputError(
            f"The image's values run from {lowest:g} to {peak:g}. Scale them to 0..1 or 0..255."
        )
    counts = views[0].dtype.kind in "ui"
    white = _white_level(peak, counts)
    # Eight bits in a wider type lose nothing, and nor do floats that reach down towards black.
    plain = white == 255 if counts else lowest < peak / 2 and white != peak
    if plain or white == 1 or not (sample := _sample(views)).size:
        return 0, white
    # Thermal and raw sensors put a small range on a high black level, and have some dead pixels.
    low, high = np.quantile(sample, (0.001, 0.999)).tolist()
    if not 0 < high - low < _NARROW * white:
        return 0, white
    margin = (high - low) / 4
    low, high = max(lowest, low - margin), min(peak, high + margin)
    return low, max(high, low + 255) if counts else high  # a count is at most one grey


def _white_level(peak: float, counts: bool) -> float:
    """Cameras put 10, 12 or 14 bits into 16, and say so nowhere."""
    if counts:
        return next((white for white in _WHITE_LEVELS if peak <= white), peak)
    # Resampling overshoots a little, so floats may pass their white.
    if peak <= 1.25:
        return 1
    return 255 if 32 <= peak <= 320 else peak


def _sample(views: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
    """Some ten thousand values of each view, without the zeros that pad a picture."""
    step = math.isqrt(views[0].size // 16_000) | 1  # odd, to meet every colour of a mosaic
    values = np.concatenate([view[::step, ::step].ravel() for view in views], dtype=np.float64)
    return values[(values > 0) & (values < np.inf)]
