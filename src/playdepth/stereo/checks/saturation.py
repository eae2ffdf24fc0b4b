"""Areas where the sensor clipped to white or black. Any disparity fits them equally well."""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.runtime.kernels import kernel

_CELL = 4
_WHITE, _BLACK = 1, 2  # bits
_LEAST_WHITE = 254
"""Compression leaves a blown-out area one level short."""


@kernel
def drop_saturated(image: Image, confidence: Map, measured: Mask) -> None:
    """In place: clipped areas of 3x3 cells or more stop being measured, up to their rims.

    A smaller highlight is placed by its outline, like any other texture.
    """
    height, width = measured.shape
    near_area = _near_clipped_areas(image)
    for row in range(len(near_area)):
        for column in range(near_area.shape[1]):
            if not near_area[row, column]:
                continue
            for y in range(row * _CELL, min((row + 1) * _CELL, height)):
                for x in range(column * _CELL, min((column + 1) * _CELL, width)):
                    if _clipping(image, y, x) & near_area[row, column]:
                        confidence[y, x], measured[y, x] = 0, False


@kernel
def _near_clipped_areas(image: Image) -> NDArray[np.uint8]:
    """For each cell, the kinds of clipped area that it lies in or beside."""
    rows, columns = image.shape[0] // _CELL, image.shape[1] // _CELL
    cells = np.zeros((rows, columns), np.uint8)
    near = np.zeros((rows + 1, columns + 1), np.uint8)
    for row in range(rows):
        for column in range(columns):
            if _clipping(image, row * _CELL, column * _CELL):
                cells[row, column] = _cell_clipping(image, row * _CELL, column * _CELL)
    for row in range(rows - 2):
        for column in range(columns - 2):
            if not cells[row, column]:
                continue
            kind = _WHITE | _BLACK
            for y in range(row, row + 3):
                kind &= cells[y, column] & cells[y, column + 1] & cells[y, column + 2]
            for y in range(max(row - 1, 0), row + 4):
                for x in range(max(column - 1, 0), column + 4):
                    near[y, x] |= kind
    return near


@kernel
def _cell_clipping(image: Image, top: int, start: int) -> int:
    """The clipping that all of a cell's pixels share."""
    kind = _WHITE | _BLACK
    for y in range(top, top + _CELL):
        for x in range(start, start + _CELL):
            kind &= _clipping(image, y, x)
    return kind


@kernel
def _clipping(image: Image, y: int, x: int) -> int:
    row, column = np.uintp(y), np.uintp(x)
    red, green, blue = image[row, column, 0], image[row, column, 1], image[row, column, 2]
    return _WHITE * (min(red, green, blue) >= _LEAST_WHITE) + _BLACK * (max(red, green, blue) == 0)
