"""The normal and the filtered, textured colour at a point that a ray hit."""

import math

import numpy as np

from playdepth.world.render.floats import Floats, dot, inlined, lane, load4, maximum, pack
from playdepth.world.render.tables import (
    BOX,
    FIT,
    GRIME_TEXTURE,
    SHAPE,
    UV,
    WORLD,
    Geometry,
    Surfaces,
)
from playdepth.world.render.texels import LEVEL_STARTS, bilinear, finest_level, rough_log2, sample
from playdepth.world.render.trace import cross_triangles, material_of, to_part
from playdepth.world.render.vectors import cross, noise, unit, with_fourth


@inlined
def paint(surfaces: Surfaces, material: int, texel: Floats) -> Floats:
    """Linear reflectance: three channels weigh the palette's colours, and the fourth shades."""
    palettes = surfaces.palettes
    colour = load4(palettes, (material, 0)) + load4(palettes, (material, 1)) * lane(texel, 0)
    colour += load4(palettes, (material, 2)) * lane(texel, 1)
    colour += load4(palettes, (material, 3)) * lane(texel, 2)
    colour = maximum(colour, 0.0)
    if not surfaces.finishes[material].cut_out:
        colour *= 2 * lane(texel, 3)
    return colour * colour


@inlined
def normal_at(
    geometry: Geometry, corners: np.ndarray, part: int, face: int, origin: Floats, direction: Floats
) -> Floats:
    """The smooth unit normal that faces the ray, with the mesh's own shade in the fourth lane."""
    parts = geometry.parts
    heading = to_part(parts, part, direction)
    if parts[part, SHAPE, 3] == BOX:
        local = pack(face == 0, face == 1, face == 2, 1.0)
        side = -dot(local, heading)
    else:
        start = to_part(parts, part, origin) + load4(parts, (part, 3))
        _, us, vs, sides = cross_triangles(geometry.triangles, face >> 3, start, heading)
        u, v, side = lane(us, face & 7), lane(vs, face & 7), lane(sides, face & 7)
        local = load4(corners, (face, 0)) * (1 - u - v)
        local += load4(corners, (face, 1)) * u + load4(corners, (face, 2)) * v
    x, y = dot(load4(parts, (part, 0)), local), dot(load4(parts, (part, 1)), local)
    normal = unit(pack(x, y, dot(load4(parts, (part, 2)), local), 0.0))
    if side < 0:
        normal *= -1.0
    away = dot(normal, direction)
    if away > 0:  # near a silhouette a smooth normal can tip past the edge
        normal = unit(normal - direction * (1.05 * away / dot(direction, direction)))
    return with_fourth(normal, lane(local, 3))


@inlined
def _triangle_vector(triangles: np.ndarray, face: int, row: int) -> Floats:
    leaf, slot = face >> 3, face & 7
    x, y = triangles[leaf, row, slot], triangles[leaf, row + 1, slot]
    return pack(x, y, triangles[leaf, row + 2, slot], 0.0)


@inlined
def _unwrapped(
    geometry: Geometry, face: int, size: Floats, point: Floats, stretch: Floats
) -> tuple:
    """A triangle's own (u, v) at a point in unit axes, their change along `stretch`, and how much
    they change in a metre."""
    first = _triangle_vector(geometry.triangles, face, np.int64(3)) * size
    second = _triangle_vector(geometry.triangles, face, np.int64(6)) * size
    normal = cross(first, second)
    normal *= 1.0 / (dot(normal, normal) + 1e-30)
    # The gradients of the two barycentrics, and from those the gradients of u and v.
    along, across, coats = cross(second, normal), cross(normal, first), geometry.coats
    u_slope = along * coats[face, 2] + across * coats[face, 4]
    v_slope = along * coats[face, 3] + across * coats[face, 5]
    offset = (point - _triangle_vector(geometry.triangles, face, np.int64(0))) * size
    u, v = coats[face, 0] + dot(u_slope, offset), coats[face, 1] + dot(v_slope, offset)
    density = math.sqrt(0.5 * (dot(u_slope, u_slope) + dot(v_slope, v_slope)))
    return u, v, dot(u_slope, stretch * size), dot(v_slope, stretch * size), density


@inlined
def albedo_at(
    geometry: Geometry,
    surfaces: Surfaces,
    part: int,
    face: int,
    point: Floats,
    normal: Floats,
    heading: Floats,
    width: float,
) -> Floats:
    """Reflectance, averaged over the beam `width` metres wide along the unit `heading`.

    The fourth lane holds the grime, 0 to 1, which also says where puddles lie.
    """
    parts, texels, size = geometry.parts, geometry.texels, load4(surfaces.sizes, part)
    material = material_of(geometry, part, face)
    finish = surfaces.finishes[material]
    facing = dot(normal, heading)
    stretch = (heading - normal * facing) * (width / max(-facing, 0.03))
    shade = lane(normal, 3)
    shift_u, shift_v = 0.0, 0.0
    if finish.mapping != WORLD:
        point = to_part(parts, part, point) + load4(parts, (part, 3))
        normal, stretch = to_part(parts, part, normal) * size, to_part(parts, part, stretch)
    if finish.mapping == UV:
        u, v, du, dv, density = _unwrapped(geometry, face, size, point, stretch)
        width *= density
    else:
        # The texture is projected along whichever axis the surface faces most.
        x, y, z = abs(lane(normal, 0)), abs(lane(normal, 1)), abs(lane(normal, 2))
        across, up = (0, 2) if y > max(x, z) else (2, 1) if x > z else (0, 1)
        if finish.mapping == FIT:
            point += pack(0.5, 0.0, 0.5, 0.0)
            width /= min(lane(size, across), lane(size, up))
        elif finish.mapping != WORLD:
            point, stretch = point * size, stretch * size
            shift_u, shift_v = noise(part, np.int64(1)), noise(part, np.int64(2))
        u, v = lane(point, across), -lane(point, up)
        du, dv = lane(stretch, across), -lane(stretch, up)
    if finish.turned:
        u, v, du, dv = -v, -u, -dv, -du
    repeat = finish.repeat
    texel = sample(
        texels,
        np.int64(finish.texture),
        u * repeat + shift_u,
        v * repeat + shift_v,
        du * repeat,
        dv * repeat,
        width * repeat,
    )
    grime = 0.5
    if finish.grime:
        repeat *= 0.11  # far larger than the tile, which hides its repeats
        dirt = np.int64(GRIME_TEXTURE)
        level = min(max(int(-0.5 - rough_log2(width * repeat)), 0), finest_level(texels, dirt))
        grime = lane(bilinear(texels, dirt, level, u * repeat, v * repeat), 0) / 255
        shade *= max(1 + 2 * finish.grime * (grime - 0.5), 0.1)
    return with_fourth(paint(surfaces, material, texel) * shade, grime)


@inlined
def mean_albedo(geometry: Geometry, surfaces: Surfaces, part: int, face: int) -> Floats:
    material = material_of(geometry, part, face)
    coarsest = surfaces.finishes[material].texture + LEVEL_STARTS[0]
    return paint(surfaces, material, load4(geometry.texels, coarsest) / 255)
