"""Smooth random fields that tile, for textures and for organic shapes."""

import cv2
import numpy as np

from playdepth.geometry.arrays import Map


def fractal(
    rng: np.random.Generator,
    size: int,
    roughness: float = 1.0,
    *,
    lowest: float = 1.0,
    stretch: float = 1.0,
) -> Map:
    """A square field with zero mean and unit spread.

    Amplitude falls as frequency ** -roughness above `lowest` cycles a tile, and features are
    `stretch` times as long along the rows as across them.
    """
    cycles = np.fft.fftfreq(size, 1 / size).astype(np.float32)
    squared = (cycles[: size // 2 + 1] * np.float32(stretch)) ** 2 + cycles[:, None] ** 2
    amplitude = (squared + np.float32(lowest**2)) ** np.float32(-roughness / 2)
    amplitude[0, 0] = 0
    white = rng.standard_normal((size, size // 2 + 1, 2), np.float32).view(np.complex64)[..., 0]
    field = np.fft.irfft2(white * amplitude)
    return (field / field.std()).astype(np.float32)


def cells(rng: np.random.Generator, size: int, count: int) -> tuple[Map, Map]:
    """About `count` irregular cells: a random value for each, and the distance to its border."""
    seeds = np.ones((size, size), np.uint8)
    seeds[tuple(rng.integers(size, size=(2, count)))] = 0
    values = np.where(seeds, 0, rng.random((size, size), np.float32))
    margin = size // 4
    seeds, values = np.pad(seeds, margin, "wrap"), np.pad(values, margin, "wrap")
    owner = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[
        1
    ]
    owned = values[seeds == 0][owner - 1]
    inside = (owned == np.roll(owned, 1, 0)) & (owned == np.roll(owned, 1, 1))
    border = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3).astype(np.float32)
    tile = np.s_[margin:-margin, margin:-margin]
    return owned[tile], border[tile]
