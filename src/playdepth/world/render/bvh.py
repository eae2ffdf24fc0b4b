"""Eight-way bounding volume hierarchies: one over a scene's parts, and one for each mesh."""

import numpy as np
from numpy.typing import NDArray

from playdepth.runtime.kernels import kernel
from playdepth.world.render.floats import (
    LANES,
    Floats,
    hot,
    inlined,
    lane,
    load,
    minimum,
    store,
    upper,
)

FAR = 1e30
CHILDREN = 6
"""A node is 7 rows of 8 children: low x, y, z, high x, y, z, and this row, which holds a child
node's number, or `~leaf`."""
_BINS = 12


def build_hierarchy(
    low: NDArray[np.floating], high: NDArray[np.floating], leaf_size: int
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The nodes (root first) over (N, 3) boxes, and each leaf's `leaf_size` box numbers.

    A leaf with room to spare repeats its last box.
    """
    count = len(low)
    margin = 2e-6 * np.maximum(np.abs(low), np.abs(high)) + 1e-6
    boxes = np.zeros((count, LANES), np.float32)  # with the high corner negated, a union is a min
    boxes[:, :3], boxes[:, 4:7] = low - margin, -high - margin
    nodes = np.empty((count, 7, LANES), np.float32)
    leaves = np.empty((count, leaf_size), np.int64)
    spans = np.empty((count, 2), np.int64)
    work = (np.empty((2 * _BINS, LANES), np.float32), np.empty(_BINS, np.int64))
    children = (np.empty((LANES, 2), np.int64), np.empty((LANES, LANES), np.float32))
    node_count, leaf_count = _build(boxes, np.arange(count), nodes, leaves, spans, children, work)
    return nodes[:node_count].copy(), leaves[:leaf_count]


@inlined
def _area(box: Floats) -> float:
    size = box + upper(box)
    x, y, z = lane(size, 0), lane(size, 1), lane(size, 2)
    return x * y + y * z + z * x


@inlined
def _bin(boxes: np.ndarray, item: int, axis: int, start: float, scale: float) -> int:
    return min(int((boxes[item, axis] - boxes[item, axis + 4] - start) * scale), _BINS - 1)


@hot
def _split(boxes: np.ndarray, order: np.ndarray, first: int, end: int, work: tuple) -> int:
    """Partition `order[first:end]` by the surface area heuristic, and return the boundary."""
    bins, counts = work
    empty = load(boxes, 0) * 0.0 + FAR
    centres = empty
    for position in range(first, end):
        box = load(boxes, order[position])
        centres = minimum(centres, box - upper(box))
    best_cost, best_axis, best_bin, best_scale = FAR, -1, 0, 0.0
    for axis in range(3):
        start = lane(centres, axis)
        extent = -lane(centres, axis + 4) - start
        if extent < 1e-6:
            continue
        scale = _BINS / extent
        for index in range(_BINS):
            store(bins, index, empty)
            counts[index] = 0
        for position in range(first, end):
            index = _bin(boxes, order[position], axis, start, scale)
            store(bins, index, minimum(load(bins, index), load(boxes, order[position])))
            counts[index] += 1
        above = empty
        for index in range(_BINS - 1, 0, -1):
            above = minimum(above, load(bins, index))
            store(bins, _BINS + index, above)
        below, below_count = empty, 0
        for index in range(1, _BINS):
            below = minimum(below, load(bins, index - 1))
            below_count += counts[index - 1]
            above_count = end - first - below_count
            if below_count and above_count:
                cost = _area(below) * below_count + _area(load(bins, _BINS + index)) * above_count
                if cost < best_cost:
                    best_cost, best_axis, best_bin, best_scale = cost, axis, index, scale
    if best_axis < 0:
        return (first + end) // 2
    boundary, start = first, lane(centres, best_axis)
    for position in range(first, end):
        item = order[position]
        if _bin(boxes, item, best_axis, start, best_scale) < best_bin:
            order[position], order[boundary] = order[boundary], item
            boundary += 1
    return boundary


@inlined
def _union(boxes: np.ndarray, order: np.ndarray, first: int, end: int) -> Floats:
    box = load(boxes, order[first])
    for position in range(first + 1, end):
        box = minimum(box, load(boxes, order[position]))
    return box


@kernel(_nrt=False)
def _build(
    boxes: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
    spans: np.ndarray,
    children: tuple,
    work: tuple,
) -> tuple[int, int]:
    """Fill each node by splitting its largest child until it has eight."""
    child_spans, child_boxes = children
    leaf_size = leaves.shape[1]
    spans[0, 0], spans[0, 1] = 0, len(order)
    node, node_count, leaf_count = 0, 1, 0
    while node < node_count:
        child_spans[0, 0], child_spans[0, 1] = spans[node, 0], spans[node, 1]
        store(child_boxes, 0, _union(boxes, order, spans[node, 0], spans[node, 1]))
        count = 1
        while count < LANES:
            largest, largest_area = -1, -1.0
            for child in range(count):
                area = _area(load(child_boxes, child))
                if (
                    child_spans[child, 1] - child_spans[child, 0] > leaf_size
                    and area > largest_area
                ):
                    largest, largest_area = child, area
            if largest < 0:
                break
            first, end = child_spans[largest, 0], child_spans[largest, 1]
            boundary = _split(boxes, order, first, end, work)
            child_spans[largest, 1] = boundary
            child_spans[count, 0], child_spans[count, 1] = boundary, end
            store(child_boxes, largest, _union(boxes, order, first, boundary))
            store(child_boxes, count, _union(boxes, order, boundary, end))
            count += 1
        for child in range(LANES):
            for axis in range(3):
                nodes[node, axis, child] = child_boxes[child, axis] if child < count else FAR
                high = -child_boxes[child, axis + 4] if child < count else -FAR
                nodes[node, axis + 3, child] = high
            first, end = child_spans[child, 0], child_spans[child, 1]
            if child >= count:
                nodes[node, CHILDREN, child] = 0
            elif end - first > leaf_size:
                nodes[node, CHILDREN, child] = node_count
                spans[node_count, 0], spans[node_count, 1] = first, end
                node_count += 1
            else:
                nodes[node, CHILDREN, child] = ~leaf_count
                for slot in range(leaf_size):
                    leaves[leaf_count, slot] = order[min(first + slot, end - 1)]
                leaf_count += 1
        node += 1
    return node_count, leaf_count
