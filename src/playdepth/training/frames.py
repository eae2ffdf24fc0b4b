"""Bringing frames of any shape to the size of a task's examples."""

import cv2
import numpy as np

from playdepth.geometry.arrays import Image


def covering_window(
    image: Image, size: tuple[int, int], rng: np.random.Generator | None
) -> tuple[slice, slice]:
    """The largest window with the shape of `size` (width, height): anywhere, or else centred."""
    height, width = image.shape[:2]
    scale = min(width / size[0], height / size[1])
    rows, columns = max(round(size[1] * scale), 1), max(round(size[0] * scale), 1)
    place = 0.5 if rng is None else rng.random()
    top, left = round((height - rows) * place), round((width - columns) * place)
    return slice(top, top + rows), slice(left, left + columns)


def fit_map(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Ground truth at `size`, by the nearest pixel: blending would invent depths at edges."""
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
