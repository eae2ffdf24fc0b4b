"""Light from the sky and from eight lamps, before any shadow."""

import math

import numpy as np

from playdepth.world.render.floats import (
    LANES,
    Floats,
    called,
    dot,
    inlined,
    lane,
    load,
    load4,
    maximum,
    pack,
    sqrt,
    total,
)
from playdepth.world.render.tables import (
    ALL_ROUND,
    COLOUR,
    EXTENT,
    FACING,
    POSITION,
    POWER,
    SOFTNESS,
    Light,
)
from playdepth.world.render.texels import sample
from playdepth.world.render.vectors import brightness, mix, noise

_STAR_CELLS = 40.0


@inlined
def clear_sky(light: Light, heading: Floats) -> Floats:
    """Radiance along a unit `heading`, with the haze around the sun but not its disc."""
    low = 1 - max(lane(heading, 1), 0.0)
    toward_sun = max(dot(heading, load4(light.sun_direction, 0)), 0.0)
    colour = mix(load4(light.zenith, 0), load4(light.horizon, 0), low**4)
    return colour + load4(light.sun, 0) * (0.12 * toward_sun**8)


@inlined
def _starlight(light: Light, heading: Floats, spread: float) -> float:
    """A full moon opposite the sun, and a star somewhere in each cell of a lattice."""
    spot = (heading + 1.0) * _STAR_CELLS
    x, y, z = int(lane(spot, 0)), int(lane(spot, 1)), int(lane(spot, 2))
    jitter = pack(noise(x, y * 128 + z), noise(y, z * 128 + x), noise(z, x * 128 + y), 0.0)
    spot -= pack(x, y, z, 0.0) + jitter * 0.8 + 0.1
    radius = 0.7 * spread * _STAR_CELLS  # under a pixel
    star = noise(x * 1024 + y, z) ** 8 * math.exp(-dot(spot, spot) / radius**2)
    off_moon = heading + load4(light.sun_direction, 0)
    moon = min(max((0.012 - math.sqrt(dot(off_moon, off_moon))) / spread, 0.0), 1.0)
    return light.stars * (star + 4 * moon)


@called
def cloudy_sky(light: Light, heading: Floats, spread: float) -> Floats:
    """The sky as it is seen: with the sun's disc, the stars, and a layer of cloud."""
    colour = clear_sky(light, heading)
    toward_sun = max(dot(heading, load4(light.sun_direction, 0)), 0.0)
    colour += load4(light.sun, 0) * (3 * toward_sun**1024)
    rise = max(lane(heading, 1), 0.0)
    if light.stars:
        colour += _starlight(light, heading, spread) * min(rise * 6, 1.0)
    scale = 0.16 / (rise + 0.12)
    u, v, width = lane(heading, 0) * scale, lane(heading, 2) * scale, spread * scale
    texel = sample(light.clouds, np.int64(0), u, v, 0.0, 0.0, 2 * width)
    density = min(max((lane(texel, 0) + light.cloud_cover - 0.95) * 3.5, 0.0), 1.0)
    cloud = brightness(load4(light.horizon, 0)) + load4(light.sun, 0) * 0.2
    cloud *= 1.45 - lane(texel, 0) * (0.5 + 0.5 * light.cloud_cover)
    return mix(colour, cloud, density * min(rise * 8, 1.0) / (1 + 150 * light.fog))


@inlined
def _along(lamps: np.ndarray, row: int, x: Floats, y: Floats, z: Floats) -> Floats:
    return load(lamps, row) * x + load(lamps, row + 1) * y + load(lamps, row + 2) * z


@inlined
def lamp_beams(lamps: np.ndarray, point: Floats, normal: Floats) -> tuple:
    """For each lamp, the share of its colour that lands on a surface, and the way to it."""
    x = load(lamps, POSITION) - lane(point, 0)
    y = load(lamps, POSITION + 1) - lane(point, 1)
    z = load(lamps, POSITION + 2) - lane(point, 2)
    squared = x * x + y * y + z * z + 1e-9
    scale = 1.0 / sqrt(squared)
    x, y, z = x * scale, y * scale, z * scale
    incidence = maximum(x * lane(normal, 0) + y * lane(normal, 1) + z * lane(normal, 2), 0.0)
    lobe = load(lamps, ALL_ROUND) + maximum(0.0 - _along(lamps, FACING, x, y, z), 0.0)
    return incidence * lobe / (squared + load(lamps, SOFTNESS)), x, y, z


@inlined
def lamp_colour(lamps: np.ndarray, shares: Floats) -> Floats:
    red, green = total(shares * load(lamps, COLOUR)), total(shares * load(lamps, COLOUR + 1))
    return pack(red, green, total(shares * load(lamps, COLOUR + 2)), 0.0)


@inlined
def pick_lamp_point(lamps: np.ndarray, shares: Floats, pick: float, spot: Floats) -> Floats:
    """A point of one lamp, chosen in proportion to its light; `spot` is in [-1, 1] cubed."""
    weights = shares * load(lamps, POWER)
    remaining = pick * total(weights)
    lamp = 0
    while lamp < LANES - 1 and remaining >= lane(weights, lamp):
        remaining -= lane(weights, lamp)
        lamp += 1
    centre = pack(lamps[POSITION, lamp], lamps[POSITION + 1, lamp], lamps[POSITION + 2, lamp], 0.0)
    extent = pack(lamps[EXTENT, lamp], lamps[EXTENT + 1, lamp], lamps[EXTENT + 2, lamp], 0.0)
    return centre + extent * spot


@inlined
def highlight(alignment: Floats, shine: float) -> Floats:
    """A lobe around the mirror direction, with a long tail and a sum near 1."""
    falloff = 1.0 + (1.0 - alignment) * shine
    return 0.5 * shine / (falloff * falloff)


@inlined
def scattered(normal: Floats, u: float, cosine: float, sine: float) -> Floats:
    """A cosine-weighted direction about a unit normal, in Duff and others' basis."""
    x, y, z = lane(normal, 0), lane(normal, 1), lane(normal, 2)
    sign = 1.0 if z >= -1e-3 else -1.0  # off zero, where floors and walls would flicker
    a = -1 / (sign + z)
    tangent = pack(1 + sign * x * x * a, sign * x * y * a, -sign * x, 0.0)
    bitangent = pack(x * y * a, sign + y * y * a, -y, 0.0)
    return (tangent * cosine + bitangent * sine) * math.sqrt(u) + normal * math.sqrt(1 - u)
