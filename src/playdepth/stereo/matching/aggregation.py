"""Semi-global aggregation of one row of the cost volume (Hirschmüller, 2008).

Along a path r, the cost of giving pixel p the disparity d is the paper's equation 13:

    L(p, d) = C(p, d) + min(L(p-r, d), L(p-r, d±1) + P1, min L(p-r) + P2) - min L(p-r)

The paper sums 8 or 16 paths, which takes the whole volume. Here three meet at each pixel: from the
left, from the right, and from above. The one from above also carries on part of the other two, so
a pixel hears from the whole half plane over it. All values are bytes, and additions saturate.
"""

from typing import Any

import numpy as np

from playdepth.geometry.arrays import Grey
from playdepth.runtime.kernels import kernel
from playdepth.stereo.matching.costs import Cost, compare
from playdepth.stereo.matching.costs.descriptors import broadcast, consecutive
from playdepth.stereo.matching.lanes import (
    LANES,
    as_bytes,
    distance,
    load,
    mean,
    minimum,
    shifted_down,
    shifted_up,
    smallest,
    smallest_everywhere,
    store,
    where,
)
from playdepth.stereo.matching.padding import MARGIN, RADIUS, Bytes, unpadded_width

INFINITE = 255
UNSEEN_COST = 14
"""For a match outside the other image: a surface may go on there, but any real match wins."""
P1_ALONG_ROW, P1_DOWN = 9, 5
"""The penalties for a change of one pixel. Floors and roads change quickly down the image."""
P2 = (10 + 50 * np.exp(-np.arange(256) / 12)).astype(np.uint8)
"""For a larger change, by the step in brightness: depth edges are mostly image edges."""


@kernel
def find_edges(image: Grey, y: int, along: Bytes, down: Bytes) -> None:
    """The step in brightness to each pixel of a row: from its left neighbour, and from above."""
    for x in range(0, unpadded_width(image) + 1, LANES):
        at = (y + RADIUS) * image.shape[1] + MARGIN + x
        store(along, x, distance(load(image, at), load(image, at - 1)))
        store(down, x, distance(load(image, at), load(image, at - image.shape[1])))


@kernel(forceinline=True)
def _p2(edges: Bytes, x: int) -> Any:
    return as_bytes(P2[edges[np.uintp(x)]])


@kernel
def _transition(lower: Any, here: Any, higher: Any, least: Any, p1: int, p2: Any) -> Any:
    """L(p, d) - C(p, d) for one vector of disparities, from three vectors of L(p-r)."""
    beside = minimum(shifted_up(lower, here), shifted_down(here, higher)) + p1
    return minimum(minimum(here, beside) - least, p2)


@kernel(forceinline=True)
def sweep_right(
    cost: Cost,
    padded_count: int,
    left_row: Bytes,
    backwards: Bytes,
    unseen: Bytes,
    origin: int,
    past_range: Bytes,
    edges_along: Bytes,
    path: Bytes,
    costs: Bytes,
    from_left: Bytes,
) -> None:
    """Compute a row's costs, and what the path from the left adds to them."""
    width = len(costs) - 1
    path[:] = 0
    least = as_bytes(0)
    for x in range(width):
        pixel = broadcast(left_row, x)
        p2 = _p2(edges_along, x)
        lower, here, running = as_bytes(INFINITE), load(path, 0), as_bytes(INFINITE)
        for d in range(0, padded_count, LANES):
            own = compare(cost, pixel, consecutive(backwards, origin - x + d))
            own = where(load(unseen, origin - x + d) == 0, own, UNSEEN_COST) | load(past_range, d)
            higher = load(path, d + LANES) if d + LANES < padded_count else as_bytes(INFINITE)
            transition = _transition(lower, here, higher, least, P1_ALONG_ROW, p2)
            store(costs, x * padded_count + d, own)
            store(from_left, x * padded_count + d, transition)
            store(path, d, own + transition)
            lower, here, running = here, higher, minimum(running, own + transition)
        least = smallest_everywhere(running)


@kernel(forceinline=True)
def sweep_left(
    padded_count: int,
    edges_along: Bytes,
    edges_down: Bytes,
    costs: Bytes,
    path: Bytes,
    above: Bytes,
    above_min: Bytes,
    sums: Bytes,
    least_sum: Bytes,
    diagonal: Bytes,
    right_min: Bytes,
) -> None:
    """Add the paths from the right and from above to `sums`, which holds the one from the left.

    The same sums, read along diagonals, give each right pixel's least in `right_min`. That is all
    that the left-right check needs, so the right view is never matched.
    """
    width = len(costs) - 1
    infinite = as_bytes(INFINITE)
    path[:] = 0
    diagonal[:] = INFINITE
    least = as_bytes(0)
    for x in range(width - 1, -1, -1):
        column = np.uintp(x)
        p2, p2_down = _p2(edges_along, x + 1), _p2(edges_down, x)
        least_above = as_bytes(above_min[column])
        lower, here, lower_above, here_above = (
            infinite,
            load(path, 0),
            infinite,
            load(above, x * padded_count),
        )
        running, running_above, running_sum = infinite, infinite, infinite
        for d in range(0, padded_count, LANES):
            at = x * padded_count + d
            if d + LANES < padded_count:
                higher, higher_above = load(path, d + LANES), load(above, at + LANES)
                higher_diagonal = load(diagonal, d + LANES)
            else:
                higher = higher_above = higher_diagonal = infinite
            own, from_left = load(costs, at), load(sums, at)
            from_right = _transition(lower, here, higher, least, P1_ALONG_ROW, p2)
            down = own + _transition(
                lower_above, here_above, higher_above, least_above, P1_DOWN, p2_down
            )
            total = down + from_left + from_right + own
            down += mean(mean(from_left, from_right), 0)
            store(path, d, own + from_right)
            store(above, at, down)
            store(sums, at, total)
            store(diagonal, d, minimum(total, shifted_down(load(diagonal, d), higher_diagonal)))
            lower, here, lower_above, here_above = here, higher, here_above, higher_above
            running = minimum(running, own + from_right)
            running_above = minimum(running_above, down)
            running_sum = minimum(running_sum, total)
        least = smallest_everywhere(running)
        above_min[column], least_sum[column] = smallest(running_above), smallest(running_sum)
        right_min[np.uintp(padded_count + x)] = diagonal[0]
    for d in range(padded_count):
        right_min[np.uintp(padded_count - d)] = diagonal[d]
