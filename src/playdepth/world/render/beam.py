"""Tracing a tile's rays together. They share an origin, so one test of a node serves them all."""

from typing import Any, NamedTuple

import numpy as np

from playdepth.world.render.floats import (
    Floats,
    inlined,
    lane,
    load,
    load4,
    maximum,
    minimum,
    pack,
    scratch,
    store4,
)
from playdepth.world.render.tables import BOX, SHAPE, Geometry
from playdepth.world.render.trace import (
    MISS,
    cross_box,
    cross_leaf,
    is_beyond,
    item_of,
    push_entered,
    reciprocal,
    start_at,
    to_part,
)

TILE = 4
RAYS = TILE * TILE


class Beam(NamedTuple):
    """A row for each ray."""

    directions: np.ndarray
    in_part: np.ndarray
    """The directions in the axes of the part that is being tried."""
    reaches: np.ndarray
    """How far each may go, which shrinks to its nearest hit."""
    parts: np.ndarray
    faces: np.ndarray


def empty_beam() -> Beam:
    directions, hits = np.empty((2, RAYS, 4), np.float32), np.empty((2, RAYS), np.int64)
    return Beam(directions[0], directions[1], np.empty(RAYS), hits[0], hits[1])


@inlined
def _slopes(directions: np.ndarray) -> tuple[Floats, Floats]:
    """The reciprocals of the least and the greatest direction along each axis."""
    least = most = load4(directions, 0)
    for ray in range(1, RAYS):
        least, most = minimum(least, load4(directions, ray)), maximum(most, load4(directions, ray))
    return reciprocal(least), reciprocal(most)


@inlined
def _farthest(reaches: np.ndarray) -> float:
    farthest = 0.0
    for ray in range(RAYS):
        farthest = max(farthest, reaches[ray])
    return farthest


@inlined
def _push_children(
    nodes: np.ndarray, node: int, origin: Floats, slopes: tuple, reach: float, stack: Any, top: int
) -> int:
    """Along each axis, some ray must have passed a box's low side, and some ray not its high."""
    enter = pack(0.0, 0.0, 0.0, 0.0)
    leave = enter + reach
    for axis in range(3):
        least, most = lane(slopes[0], axis), lane(slopes[1], axis)
        past_low = (load(nodes, (node, axis)) - lane(origin, axis)) * most
        past_high = (load(nodes, (node, axis + 3)) - lane(origin, axis)) * least
        if most > 0:
            enter = maximum(past_low, enter)
        else:
            leave = minimum(leave, past_low)
        if least > 0:
            leave = minimum(leave, past_high)
        else:
            enter = maximum(past_high, enter)
    return push_entered(nodes, node, enter, leave, stack, top)


@inlined
def _try_mesh(geometry: Geometry, part: int, origin: Floats, beam: Beam) -> None:
    stack, reach, slopes = scratch(), _farthest(beam.reaches), _slopes(beam.in_part)
    top = start_at(stack, int(geometry.parts[part, SHAPE, 3]))
    while top:
        top -= 1
        if is_beyond(stack[top], reach):
            continue
        item = item_of(stack[top])
        if item >= 0:
            top = _push_children(geometry.mesh_nodes, item, origin, slopes, reach, stack, top)
            continue
        for ray in range(RAYS):
            if not is_beyond(stack[top], beam.reaches[ray]):
                direction = load4(beam.in_part, ray)
                hit, face = cross_leaf(geometry, part, ~item, origin, direction, beam.reaches[ray])
                if face != MISS:
                    beam.reaches[ray], beam.parts[ray], beam.faces[ray] = hit, part, face
        reach = _farthest(beam.reaches)


@inlined
def trace_beam(geometry: Geometry, origin: Floats, beam: Beam) -> None:
    """Note each ray's nearest hit. A ray that has none is left as it was."""
    stack, reach, slopes = scratch(), _farthest(beam.reaches), _slopes(beam.directions)
    top = start_at(stack, np.int64(0))
    while top:
        top -= 1
        if is_beyond(stack[top], reach):
            continue
        item = item_of(stack[top])
        if item >= 0:
            top = _push_children(geometry.nodes, item, origin, slopes, reach, stack, top)
            continue
        part, parts = ~item, geometry.parts
        start = to_part(parts, part, origin) + load4(parts, (part, 3))
        for ray in range(RAYS):
            store4(beam.in_part, ray, to_part(parts, part, load4(beam.directions, ray)))
        if parts[part, SHAPE, 3] == BOX:
            for ray in range(RAYS):
                hit, face = cross_box(start, load4(beam.in_part, ray))
                if hit < beam.reaches[ray]:
                    beam.reaches[ray], beam.parts[ray], beam.faces[ray] = hit, part, face
        else:
            _try_mesh(geometry, part, start, beam)
        reach = _farthest(beam.reaches)
