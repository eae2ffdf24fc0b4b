"""The normal and the filtered, textured colour at a point that a ray hit."""

import math

import numpy as np

from playdepth.world.render.floats import (
    Floats,
    dot,
    float_bits,
    inlined,
    lane,
    load,
    load4,
    maximum,
    pack,
    upper,
)
from playdepth.world.render.tables import BOX, FIT, MATERIAL, SHAPE, WORLD, Geometry, Surfaces
from playdepth.world.render.trace import cross_triangles, to_part
from playdepth.world.render.vectors import mix, noise, unit, with_fourth

TEXTURE_SIZE = 256
LEVELS = 9
# Each level repeats its first row and column, so that bilinear taps need no wrapping.
LEVEL_STARTS = np.cumsum([0] + [((TEXTURE_SIZE >> level) + 1) ** 2 for level in range(LEVELS)])
GRIME_TEXTURE = 0
_MAX_TAPS = 3


@inlined
def bilinear(texels: np.ndarray, texture: int, level: int, u: float, v: float) -> Floats:
    """One mip level's four channels, 0 to 255, at (u, v) in tiles."""
    size = TEXTURE_SIZE >> level
    x, y = u * size - 0.5, v * size - 0.5
    column, row = np.floor(x), np.floor(y)
    first = LEVEL_STARTS[level] + (int(row) & (size - 1)) * (size + 1) + (int(column) & (size - 1))
    pair = mix(load(texels, (texture, first)), load(texels, (texture, first + size + 1)), y - row)
    return mix(pair, upper(pair), x - column)


@inlined
def _log2(value: float) -> float:
    """Within 0.09, which is enough to choose a mip level."""
    return float_bits(value) / (1 << 23) - 127.0


@inlined
def sample(
    texels: np.ndarray, texture: int, u: float, v: float, du: float, dv: float, width: float
) -> Floats:
    """The mean of a texture, 0 to 1, over a footprint `width` wide that stretches by (du, dv)."""
    length = math.sqrt(du * du + dv * dv)
    taps = max(1, min(_MAX_TAPS, int(length / max(width, 1.0 / TEXTURE_SIZE) + 0.3)))
    detail = min(max(_log2(max(width, length / taps) * TEXTURE_SIZE) - 0.3, 0.0), LEVELS - 1.001)
    level = int(detail)
    summed = pack(0.0, 0.0, 0.0, 0.0)
    for tap in range(taps):
        along = (tap + 0.5) / taps - 0.5
        x, y = u + along * du, v + along * dv
        texel = bilinear(texels, texture, level, x, y)
        if detail > 0:
            texel = mix(texel, bilinear(texels, texture, level + 1, x, y), detail - level)
        summed += texel
    return summed * (1.0 / (255 * taps))


@inlined
def paint(surfaces: Surfaces, material: int, texel: Floats) -> Floats:
    """Linear reflectance: three channels weigh the palette's colours, and the fourth shades."""
    palettes = surfaces.palettes
    colour = load4(palettes, (material, 0)) + load4(palettes, (material, 1)) * lane(texel, 0)
    colour += load4(palettes, (material, 2)) * lane(texel, 1)
    colour += load4(palettes, (material, 3)) * lane(texel, 2)
    colour = maximum(colour, 0.0) * (2 * lane(texel, 3))
    return colour * colour


@inlined
def material_of(geometry: Geometry, part: int) -> int:
    return int(geometry.parts[part, MATERIAL, 3])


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
def albedo_at(
    geometry: Geometry,
    surfaces: Surfaces,
    part: int,
    point: Floats,
    normal: Floats,
    heading: Floats,
    width: float,
) -> Floats:
    """Reflectance, averaged over the beam `width` metres wide along the unit `heading`.

    The fourth lane holds the grime, 0 to 1, which also says where puddles lie.
    """
    parts = geometry.parts
    material = material_of(geometry, part)
    finish = surfaces.finishes[material]
    facing = dot(normal, heading)
    stretch = (heading - normal * facing) * (width / max(-facing, 0.03))
    shade = lane(normal, 3)
    shift_u, shift_v = 0.0, 0.0
    if finish.mapping != WORLD:
        size = load4(surfaces.sizes, part)
        point = to_part(parts, part, point) + load4(parts, (part, 3))
        normal, stretch = to_part(parts, part, normal) * size, to_part(parts, part, stretch)
        if finish.mapping == FIT:
            point += pack(0.5, 0.0, 0.5, 0.0)
        else:
            point, stretch = point * size, stretch * size
            shift_u, shift_v = noise(part, np.int64(1)), noise(part, np.int64(2))
    # The texture is projected along whichever axis the surface faces most.
    x, y, z = abs(lane(normal, 0)), abs(lane(normal, 1)), abs(lane(normal, 2))
    across, up = (0, 2) if y > max(x, z) else (2, 1) if x > z else (0, 1)
    if finish.mapping == FIT:
        width /= min(surfaces.sizes[part, across], surfaces.sizes[part, up])
    if finish.turned:
        across, up = up, across
    u, v = lane(point, across), -lane(point, up)
    du, dv = lane(stretch, across), -lane(stretch, up)
    repeat, texels = finish.repeat, surfaces.texels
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
        level = min(max(int(_log2(width * repeat * TEXTURE_SIZE) + 1.5), 0), LEVELS - 1)
        grime = lane(bilinear(texels, GRIME_TEXTURE, level, u * repeat, v * repeat), 0) / 255
        shade *= max(1 + 2 * finish.grime * (grime - 0.5), 0.1)
    return with_fourth(paint(surfaces, material, texel) * shade, grime)


@inlined
def mean_albedo(geometry: Geometry, surfaces: Surfaces, part: int) -> Floats:
    material = material_of(geometry, part)
    texture = int(surfaces.finishes[material].texture)
    return paint(surfaces, material, load4(surfaces.texels, (texture, LEVEL_STARTS[-2])) / 255)
