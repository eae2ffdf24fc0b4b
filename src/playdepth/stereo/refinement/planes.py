"""Local planes through reliable disparities, which carry a surface across its blank parts."""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map
from playdepth.runtime.kernels import kernel

Moments = NDArray[np.float64]
_COUNT, _X, _Y, _D, _XX, _XY, _YY, _XD, _YD = range(9)
_NOTHING = (0.0,) * 9
_LEAST_CELLS = 6


@kernel
def fit_planes(own: Map, reliable: NDArray[np.uint8], block: int, reach: int, value: Map) -> None:
    """Give each block of cells the plane of the blocks within `reach` that continue its surface.

    A block with too few such cells keeps its `own` values.
    """
    height, width = own.shape
    moments = _block_moments(own, reliable, block)
    for row in range(moments.shape[0]):
        rows = range(row * block, min((row + 1) * block, height))
        for column in range(moments.shape[1]):
            columns = range(column * block, min((column + 1) * block, width))
            x, y = (columns.start + columns.stop) // 2, (rows.start + rows.stop) // 2
            near = moments[
                max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
            ]
            # A level start with a loose tolerance, and then the fitted slant with a tight one.
            plane, cells = _refit(near, (np.float64(own[y, x]), 0.0, 0.0), 1.5 + block / 3)
            if cells >= _LEAST_CELLS:
                plane, cells = _refit(near, plane, 1.0)
            for y in rows:
                for x in columns:
                    fitted = plane[0] + plane[1] * x + plane[2] * y
                    value[y, x] = fitted if cells >= _LEAST_CELLS else own[y, x]


@kernel
def _block_moments(own: Map, reliable: NDArray[np.uint8], block: int) -> Moments:
    """The sums that least squares needs, over every second reliable cell of each block."""
    height, width = own.shape
    moments = np.zeros((-(-height // block), -(-width // block), 9))
    for row in range(moments.shape[0]):
        for column in range(moments.shape[1]):
            sums = _NOTHING
            for y in range(row * block, min((row + 1) * block, height)):
                for x in range(column * block + y % 2, min((column + 1) * block, width), 2):
                    n, d = np.float64(reliable[y, x]), np.float64(own[y, x])
                    nx, ny = n * x, n * y
                    sums = _add(sums, (n, nx, ny, n * d, nx * x, nx * y, ny * y, nx * d, ny * d))
            for index in range(9):
                moments[row, column, index] = sums[index]
    return moments


@kernel
def _add(a: tuple[float, ...], b: tuple[float, ...]) -> tuple[float, ...]:
    return (
        a[0] + b[0], a[1] + b[1], a[2] + b[2],
        a[3] + b[3], a[4] + b[4], a[5] + b[5],
        a[6] + b[6], a[7] + b[7], a[8] + b[8],
    )  # fmt: skip


@kernel
def _refit(
    blocks: Moments, plane: tuple[float, float, float], tolerance: float
) -> tuple[tuple[float, float, float], float]:
    """(d at the origin, slope along, slope down) of the blocks near `plane`, and their cells."""
    sums = _NOTHING
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            m = blocks[row, column]
            misfit = m[_D] - plane[0] * m[_COUNT] - plane[1] * m[_X] - plane[2] * m[_Y]
            if abs(misfit) < tolerance * m[_COUNT]:
                sums = _add(sums, (m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]))
    share = 1 / max(sums[_COUNT], 1.0)
    x, y, d = sums[_X] * share, sums[_Y] * share, sums[_D] * share
    # The added variance levels a plane along any direction that its cells do not span.
    xx, yy = sums[_XX] * share - x * x + 0.25, sums[_YY] * share - y * y + 0.25
    xy, xd, yd = sums[_XY] * share - x * y, sums[_XD] * share - x * d, sums[_YD] * share - y * d
    determinant = xx * yy - xy * xy
    along, down = (xd * yy - yd * xy) / determinant, (yd * xx - xd * xy) / determinant
    return (d - along * x - down * y, along, down), sums[_COUNT]
