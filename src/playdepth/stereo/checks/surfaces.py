"""The measured pixels as connected surfaces, each a set of horizontal runs.

This is connected-component labelling by runs with union-find, where
neighbours are connected if their disparities are close. Its time follows the number of runs.
"""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Map, Mask
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.lanes import LANES, find
from playdepth.stereo.matching.padding import Bytes

type Runs = NDArray[np.int32]
"""(N, 4): each run's row, first column, the column past its end, and its surface."""
ROW, START, STOP, SURFACE = range(4)

_STEP_ALONG, _STEP_DOWN = np.float32(1), np.float32(2)
"""The most that disparity changes between neighbours on a surface. A table may be steep."""


@kernel
def find_surfaces(disparity: Map, measured: Mask) -> Runs:
    """Runs in reading order. A surface goes by the index of its first run."""
    height, width = disparity.shape
    # Room for the worst case. Only the pages in use take memory, and once glibc has seen a block
    # this large, it keeps the matcher's buffers between frames: a tenth of `sgm`'s time.
    runs = np.empty((height * width, 4), np.int32)
    inside, ends = np.zeros(width + LANES, np.uint8), np.zeros(width + LANES, np.uint8)
    above = count = np.int64(0)
    for y in range(height):
        _mark_runs(disparity[y], measured[y], inside, ends)
        above, count = count, _add_runs(disparity, y, inside, ends, runs, above, count)
    for run in range(count):
        runs[run, SURFACE] = runs[runs[run, SURFACE], SURFACE]
    return runs[:count]


@kernel
def _add_runs(
    disparity: Map, y: int, inside: Bytes, ends: Bytes, runs: Runs, above: int, count: int
) -> int:
    """Append a row's runs, joined to those of the row over it, which begin at `above`."""
    width, this_row = disparity.shape[1], count
    start = find(inside, 0, width, 1)
    while start < width:
        stop = find(ends, start, width, 1) + 1
        runs[count, ROW], runs[count, START], runs[count, STOP] = y, start, stop
        runs[count, SURFACE] = count
        while above < this_row and runs[above, START] < stop:
            first, last = max(start, runs[above, START]), min(stop, runs[above, STOP])
            x = (first + last) // 2
            if first < last and abs(disparity[y, x] - disparity[y - 1, x]) <= _STEP_DOWN:
                _join(runs, above, count)
            if runs[above, STOP] > stop:
                break  # it may touch the next run too
            above += 1
        count += 1
        start = find(inside, stop, width, 1)
    return count


@kernel
def _mark_runs(disparity: Map, measured: Mask, inside: Bytes, ends: Bytes) -> None:
    """Flag the pixels of a row that lie in a run, and those after which it cannot go on."""
    width = len(disparity)
    flags = measured.view(np.uint8)
    for x in range(width):
        inside[x] = flags[x]
    # A run passes over a hole of one or two pixels, which halves the number of runs.
    for x in range(width - 4):
        inside[x + 2] |= (flags[x] | flags[x + 1]) & (flags[x + 3] | flags[x + 4])
    for x in range(width - 1):
        smooth = abs(disparity[x + 1] - disparity[x]) <= _STEP_ALONG
        ends[x] = np.uint8(1) ^ (inside[x + 1] & np.uint8(smooth))
    ends[width - 1] = 1


@kernel(forceinline=True)
def _join(runs: Runs, run: int, other: int) -> None:
    roots = _root(runs, run), _root(runs, other)
    root = min(roots)
    runs[max(roots), SURFACE] = runs[run, SURFACE] = runs[other, SURFACE] = root


@kernel(forceinline=True)
def _root(runs: Runs, run: int) -> int:
    while runs[run, SURFACE] != run:
        run = runs[run, SURFACE]
    return run
