"""Raw Bayer pictures, which machine-vision cameras save as if they were grey."""

import numpy as np

from playdepth.geometry.arrays import Image


def is_mosaic(image: Image) -> bool:
    """A picture's pixels are most like their neighbours, but a mosaic's like those two away."""
    height, width = image.shape[:2]
    if min(height, width) < 32 or not _is_grey_at(image, height // 2, width // 2):
        return False
    import cv2

    def change(first: Image, second: Image) -> float:
        return cv2.norm(first, second, cv2.NORM_L1) / first.size

    step = height // 8 | 1  # odd, to meet both kinds of row
    rows = image[:-2:step]
    if change(rows[:, 1:], rows[:, :-1]) <= 1.15 * change(rows[:, 2:], rows[:, :-2]) + 0.5:
        return False
    down = change(rows, image[1:-1:step]) > 1.15 * change(rows, image[2::step]) + 0.5
    return down and not np.ptp(rows, axis=2).any()


def mosaic_to_grey(image: Image) -> Image:
    """(R + 2 G + B) / 4 at every pixel, whichever of the four patterns the sensor has.

    The picture cannot tell red from blue, so it gives no colours.
    """
    import cv2

    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0))


def _is_grey_at(image: Image, y: int, x: int) -> bool:
    return image.item(y, x, 0) == image.item(y, x, 1) == image.item(y, x, 2)
