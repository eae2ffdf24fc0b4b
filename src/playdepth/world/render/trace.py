"""Finding what a ray hits: through the hierarchy of parts, then through a part's mesh."""

from typing import Any

import numpy as np

from playdepth.world.render.bvh import CHILDREN, FAR
from playdepth.world.render.floats import (
    Floats,
    called,
    float_bits,
    hot,
    inlined,
    lane,
    load,
    load4,
    lowest_bit,
    maximum,
    minimum,
    pack,
    scratch,
)
from playdepth.world.render.tables import (
    BOX,
    CASTS_SHADOW,
    COATING,
    CUT_OUT,
    MATERIAL,
    SHAPE,
    SLOT,
    Geometry,
)
from playdepth.world.render.texels import bilinear, finest_level

MISS = -1
_SEAM = 1e-4  # triangles overlap by this share, so that no ray slips between two
_OFFSET = 1 << 31  # keeps `~leaf` positive in the low half of a stack entry


@inlined
def to_part(parts: np.ndarray, part: int, vector: Floats) -> Floats:
    """A world direction in the part's unit axes. For a point, add row 3 of the part."""
    return (
        load4(parts, (part, 0)) * lane(vector, 0)
        + load4(parts, (part, 1)) * lane(vector, 1)
        + load4(parts, (part, 2)) * lane(vector, 2)
    )


@inlined
def reciprocal(direction: Floats) -> Floats:
    return maximum(minimum(1.0 / direction, 1e8), -1e8)


# A stack entry is the distance at which a child's box is entered, and then the child.
@inlined
def start_at(stack: Any, root: int) -> int:
    stack[0] = root + _OFFSET
    return 1


@inlined
def item_of(entry: int) -> int:
    return (entry & 0xFFFFFFFF) - _OFFSET


@inlined
def is_beyond(entry: int, reach: float) -> bool:
    return entry >> 32 > float_bits(reach)


@inlined
def push_entered(
    nodes: np.ndarray, node: int, enter: Floats, leave: Floats, stack: Any, top: int
) -> int:
    """Stack the children that are entered, the nearest on top, and return the new height."""
    entered = (leave < enter) ^ 0xFF
    bottom = top
    while entered:
        child = lowest_bit(entered)
        entered &= entered - 1
        item = int(nodes[np.uint64(node), CHILDREN, np.uint64(child)])
        entry = float_bits(lane(enter, child)) << 32 | (item + _OFFSET)
        slot = top
        while slot > bottom and stack[slot - 1] < entry:
            stack[slot] = stack[slot - 1]
            slot -= 1
        stack[slot] = entry
        top += 1
    return top


@inlined
def _push_children(
    nodes: np.ndarray,
    node: int,
    origin: Floats,
    inverse: Floats,
    reach: float,
    stack: Any,
    top: int,
) -> int:
    backward = inverse < 0.0
    x, y, z = 3 * (backward & 1), 3 * (backward >> 1 & 1), 3 * (backward >> 2 & 1)
    ox, oy, oz = lane(origin, 0), lane(origin, 1), lane(origin, 2)
    ix, iy, iz = lane(inverse, 0), lane(inverse, 1), lane(inverse, 2)
    enter = maximum(
        maximum((load(nodes, (node, x)) - ox) * ix, (load(nodes, (node, 1 + y)) - oy) * iy),
        maximum((load(nodes, (node, 2 + z)) - oz) * iz, 0.0),
    )
    leave = minimum(
        minimum((load(nodes, (node, 3 - x)) - ox) * ix, (load(nodes, (node, 4 - y)) - oy) * iy),
        minimum((load(nodes, (node, 5 - z)) - oz) * iz, reach),
    )
    return push_entered(nodes, node, enter, leave, stack, top)


@inlined
def cross_box(origin: Floats, direction: Floats) -> tuple[float, int]:
    """The distance to the unit box (FAR for none), and the axis of the face."""
    inverse = reciprocal(direction)
    low = (pack(-0.5, 0.0, -0.5, 0.0) - origin) * inverse
    high = (pack(0.5, 1.0, 0.5, 0.0) - origin) * inverse
    near, far = minimum(low, high), maximum(low, high)
    enter = max(lane(near, 0), lane(near, 1), lane(near, 2))
    leave = min(lane(far, 0), lane(far, 1), lane(far, 2))
    if enter > leave or leave <= 0:
        return FAR, 0
    if enter > 0:
        return enter, lowest_bit((near < enter) ^ 0xFF)
    return leave, lowest_bit((leave < far) ^ 0xFF)


@inlined
def cross_triangles(triangles: np.ndarray, leaf: int, origin: Floats, direction: Floats) -> tuple:
    """Moeller and Trumbore's test on a leaf's eight triangles.

    Gives distances, two barycentrics, and a number that is negative on a triangle's back.
    """
    dx, dy, dz = lane(direction, 0), lane(direction, 1), lane(direction, 2)
    sx = lane(origin, 0) - load(triangles, (leaf, 0))
    sy = lane(origin, 1) - load(triangles, (leaf, 1))
    sz = lane(origin, 2) - load(triangles, (leaf, 2))
    ax, ay, az = load(triangles, (leaf, 3)), load(triangles, (leaf, 4)), load(triangles, (leaf, 5))
    bx, by, bz = load(triangles, (leaf, 6)), load(triangles, (leaf, 7)), load(triangles, (leaf, 8))
    px, py, pz = bz * dy - by * dz, bx * dz - bz * dx, by * dx - bx * dy
    qx, qy, qz = sy * az - sz * ay, sz * ax - sx * az, sx * ay - sy * ax
    scale = 1.0 / (ax * px + ay * py + az * pz)
    u = (sx * px + sy * py + sz * pz) * scale
    v = (qx * dx + qy * dy + qz * dz) * scale
    return (bx * qx + by * qy + bz * qz) * scale, u, v, scale


@inlined
def material_of(geometry: Geometry, part: int, face: int) -> int:
    material = int(geometry.parts[part, MATERIAL, 3])
    if geometry.parts[part, COATING, 3]:
        material += int(geometry.coats[face, SLOT])
    return material


@inlined
def _is_solid(geometry: Geometry, part: int, face: int, along: float, across: float) -> bool:
    """False where these barycentrics fall in a hole. No mip level blurs it, so views agree."""
    mask = np.int64(geometry.masks[material_of(geometry, part, face)])
    if mask < 0:
        return True
    coats, texels = geometry.coats, geometry.texels
    u = coats[face, 0] + coats[face, 2] * along + coats[face, 4] * across
    v = coats[face, 1] + coats[face, 3] * along + coats[face, 5] * across
    return lane(bilinear(texels, mask, finest_level(texels, mask), u, v), 3) >= 127.5


@inlined
def cross_leaf(
    geometry: Geometry, part: int, leaf: int, origin: Floats, direction: Floats, reach: float
) -> tuple[float, int]:
    """The distance to a leaf's nearest triangle and that triangle, or else `reach` and MISS."""
    distances, u, v, _ = cross_triangles(geometry.triangles, leaf, origin, direction)
    inside = (minimum(u, v) > -_SEAM) & (u + v < 1 + _SEAM)
    crossed, found = inside & (distances > 0.0) & (distances < reach), MISS
    while crossed:
        slot = lowest_bit(crossed)
        crossed &= crossed - 1
        face = leaf * 8 + slot
        if lane(distances, slot) < reach and (
            geometry.parts[part, COATING, 3] != CUT_OUT
            or _is_solid(geometry, part, face, lane(u, slot), lane(v, slot))
        ):
            reach, found = lane(distances, slot), face
    return reach, found


@inlined
def _cross_mesh(
    geometry: Geometry, part: int, origin: Floats, direction: Floats, reach: float, shadow: bool
) -> tuple[float, int]:
    """The distance to a part's mesh (`reach` for none), and the triangle."""
    stack, inverse, found = scratch(), reciprocal(direction), 0
    top = start_at(stack, int(geometry.parts[part, SHAPE, 3]))
    while top:
        top -= 1
        if is_beyond(stack[top], reach):
            continue
        item = item_of(stack[top])
        if item >= 0:
            top = _push_children(geometry.mesh_nodes, item, origin, inverse, reach, stack, top)
            continue
        reach, face = cross_leaf(geometry, part, ~item, origin, direction, reach)
        if face != MISS:
            found = face
            if shadow:
                break
    return reach, found


@called
def trace(
    geometry: Geometry, origin: Floats, direction: Floats, reach: float, shadow: int
) -> tuple[float, int, int]:
    """The nearest hit within `reach`: its distance, part (or MISS), and triangle or box axis.

    A `shadow` ray passes through parts that cast none, and stops at any hit, near or not.
    """
    parts = geometry.parts
    stack, inverse = scratch(), reciprocal(direction)
    top = start_at(stack, np.int64(0))
    found_part, found_face = MISS, 0
    while top:
        top -= 1
        if is_beyond(stack[top], reach):
            continue
        item = item_of(stack[top])
        if item >= 0:
            top = _push_children(geometry.nodes, item, origin, inverse, reach, stack, top)
            continue
        part = ~item
        if shadow and not parts[part, CASTS_SHADOW, 3]:
            continue
        start = to_part(parts, part, origin) + load4(parts, (part, 3))
        heading = to_part(parts, part, direction)
        if parts[part, SHAPE, 3] == BOX:
            distance, face = cross_box(start, heading)
        else:
            distance, face = _cross_mesh(geometry, part, start, heading, reach, shadow != 0)
        if distance < reach:
            reach, found_part, found_face = distance, part, face
            if shadow:
                break
    return reach, found_part, found_face


# Typed wrappers: Numba would otherwise compile `trace` again for each literal argument.
@inlined
def nearest(geometry: Geometry, origin: Floats, direction: Floats, reach: float) -> tuple:
    return trace(geometry, origin, direction, reach, np.int64(0))


@inlined
def is_clear(geometry: Geometry, origin: Floats, direction: Floats, reach: float) -> bool:
    return trace(geometry, origin, direction, reach, np.int64(1))[1] == MISS


def cast(geometry: Geometry, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far each of (N, 3) rays goes from one point, in lengths of itself; +inf for a miss."""
    distances = np.empty(len(directions), np.float32)
    _cast(geometry, np.array(origin, np.float64), directions.astype(np.float32, "C"), distances)
    distances[distances >= FAR / 2] = np.inf
    return distances


@hot
def _cast(geometry: Geometry, origin: np.ndarray, rays: np.ndarray, distances: np.ndarray) -> None:
    start = pack(origin[0], origin[1], origin[2], 0.0)
    for index in range(len(rays)):
        direction = pack(rays[index, 0], rays[index, 1], rays[index, 2], 0.0)
        distances[index] = nearest(geometry, start, direction, FAR)[0]
