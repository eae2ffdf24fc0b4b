"""Pictures of nothing: a flat colour, or the noise of a covered sensor."""

import math

import numpy as np

from playdepth.geometry.arrays import Image, Map

_CELLS = 32
_FAINT = 16
"""Grey levels. Noise above this is fine-grained, which tells it from gravel or grass."""
_LOUDEST = 40
"""No sensor is noisier. Such a picture was made on purpose."""


def shows_nothing(image: Image) -> bool:
    """Whether no part of a picture differs from the rest by more than noise would."""
    import cv2

    if min(image.shape[:2]) < 2 * _CELLS:  # too small to judge
        return False
    step = max(1, min(image.shape[:2]) // 256)
    grey = cv2.cvtColor(image[::step, ::step], cv2.COLOR_RGB2GRAY).astype(np.float32)
    if np.ptp(grey) <= 2:
        return int(np.ptp(image[..., 1])) <= 4  # the pixels that were skipped may hold stars
    # Averaging four times as far leaves a quarter of noise, and most of a scene.
    cells = _means(grey, _CELLS)
    if _means(cells, _CELLS // 4).std() > 0.45 * cells.std() + 0.3:
        return False
    if _outliers(cells) > 0 or _outliers(grey) > 0.0005:  # a moon, or stars; but not hot pixels
        return False
    patch = image[:256, :256, 1].astype(np.float32)
    if patch.std() > _LOUDEST:
        return False
    return bool(patch.std() < _FAINT or _means(patch, len(patch) // 8).std() < 0.3 * patch.std())


def _means(values: Map, rows: int) -> Map:
    """Means of square cells, in so many rows."""
    import cv2

    columns = math.ceil(rows * values.shape[1] / values.shape[0])
    return np.asarray(cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA))


def _outliers(values: Map) -> float:
    """The share of values more than 6 sigma, and 2 grey levels, from the mean."""
    deviation = np.abs(values - values.mean())
    sigma = 1.25 * deviation.mean()  # for Gaussian noise; a few outliers hardly move it
    return float(np.mean(deviation > 6 * sigma + 2))
