"""360-degree panoramas that have lost the metadata that says so."""

import numpy as np

from playdepth.geometry.arrays import Image


def is_equirectangular(image: Image) -> bool:
    """Twice as wide as high, with sides that meet, and a top and a bottom that are each a point."""
    height, width = image.shape[:2]
    if width != 2 * height or height < 64:
        return False
    green = image[..., 1]

    def gap(first: int, second: int) -> float:
        return float(np.abs(green[:, first].astype(np.int16) - green[:, second]).mean())

    across = min(gap(0, width // 4), gap(0, width // 2), gap(0, -width // 4))
    sides_meet = green[:, 0].std() > 8 and gap(0, -1) < min(2 * gap(0, 1) + 1, across / 2)
    poles = max(green[0].std(), green[-1].std())
    return bool(sides_meet and poles < green[height // 2].std() / 3)
