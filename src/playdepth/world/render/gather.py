"""Shadows and bounced light, traced at every second pixel and smoothed along surfaces.

Each 4x4 block of this lattice covers one stratified set of directions, so a filter of that width
averages the whole set and little noise is left. A lattice entry's lanes are:
0-2 bounced light, 3 its weight, 4 openness, 5 lamp visibility, 6 sun visibility, 7 their weight.
"""

import math

import cv2
import numpy as np

from playdepth.world.render.bvh import FAR
from playdepth.world.render.floats import (
    Floats,
    called,
    dot,
    hot,
    inlined,
    join,
    lane,
    load,
    load4,
    maximum,
    minimum,
    pack,
    store,
    total,
)
from playdepth.world.render.lights import (
    clear_sky,
    lamp_beams,
    lamp_colour,
    pick_lamp_point,
    scattered,
)
from playdepth.world.render.surface import mean_albedo, normal_at
from playdepth.world.render.tables import Eye, Geometry, Light, Surfaces
from playdepth.world.render.trace import MISS, is_clear, nearest
from playdepth.world.render.vectors import brightness, noise, unit, with_fourth

STEP = 2
SKY_DEPTH = 1e9
_BAYER = np.array([0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5])
_TURNS = np.arange(256) * (2 * math.pi / 256)
_COSINES, _SINES = np.cos(_TURNS), np.sin(_TURNS)


@inlined
def pixel_ray(eye: Eye, x: float, y: float) -> Floats:
    return load4(eye.corner, 0) + load4(eye.right, 0) * x + load4(eye.down, 0) * y


@inlined
def lifted(eye: Eye, ray: Floats, seen: Floats) -> Floats:
    """A pixel's point, moved off its surface so that rays from it do not hit that surface."""
    depth = lane(seen, 3)
    return load4(eye.position, 0) + ray * (depth * 0.9995) + seen * (0.001 + 0.0004 * depth)


@inlined
def spot_of(stratum: int) -> Floats:
    """One of 16 points spread through [-1, 1] cubed, evenly also in each run of four."""
    a, b, c = stratum * 7 + 3 & 15, stratum * 5 + 9 & 15, stratum * 3 + 6 & 15
    return pack(a - 7.5, b - 7.5, c - 7.5, 0.0) * 0.125


@inlined
def stratum_of(x: int, y: int, salt: int) -> int:
    return _BAYER[(y + (salt >> 2) & 3) * 4 + (x + salt & 3)]


@called
def sees_sun(geometry: Geometry, light: Light, point: Floats, normal: Floats, spot: Floats) -> bool:
    toward = load4(light.sun_direction, 0)
    if light.sun[1] <= 0 or dot(normal, toward) <= 0:
        return False
    return is_clear(geometry, point, toward + spot * light.sun_size, FAR)


@called
def _sees_lamp(
    geometry: Geometry, lamps: np.ndarray, point: Floats, shares: Floats, pick: float, spot: Floats
) -> bool:
    if total(shares) <= 1e-4:
        return False
    return is_clear(geometry, point, pick_lamp_point(lamps, shares, pick, spot) - point, 0.97)


@called
def incoming(
    geometry: Geometry, light: Light, point: Floats, normal: Floats, pick: float, ambient: float
) -> Floats:
    """The light on a surface that is seen indirectly, from one sample of each kind of source."""
    point += normal * 0.004
    spot = pack(0.0, 0.0, 0.0, 0.0)
    colour = load4(light.ambient, 0) * ambient
    shares = lamp_beams(light.lamps, point, normal)[0]
    if pick < 0:  # no shadow ray, and so no noise
        colour += lamp_colour(light.lamps, shares) * 0.6
    elif _sees_lamp(geometry, light.lamps, point, shares, pick, spot):
        colour += lamp_colour(light.lamps, shares)
    if sees_sun(geometry, light, point, normal, spot):
        colour += load4(light.sun, 0) * dot(normal, load4(light.sun_direction, 0))
    return colour


@hot
def gather(
    geometry: Geometry,
    surfaces: Surfaces,
    light: Light,
    eye: Eye,
    seen: np.ndarray,
    lattice: np.ndarray,
    sunlit: np.ndarray,
) -> None:
    """Fill the lattice. `seen` holds each pixel's normal and depth."""
    # A bright patch that one ray in a hundred finds would only add speckle.
    ceiling = 5 * brightness(load4(light.ambient, 0)) + 2 * brightness(load4(light.horizon, 0))
    for row in range(lattice.shape[0]):
        for column in range(lattice.shape[1]):
            x, y = column * STEP, row * STEP
            normal = load4(seen, (y, x))
            if lane(normal, 3) >= SKY_DEPTH:
                continue
            point = lifted(eye, pixel_ray(eye, float(x), float(y)), normal)
            stratum = stratum_of(column, row, eye.salt)
            spot = spot_of(stratum)
            shares = lamp_beams(light.lamps, point, normal)[0]
            lamp = _sees_lamp(geometry, light.lamps, point, shares, (stratum + 0.5) / 16, spot)
            sun = sees_sun(geometry, light, point, normal, spot)
            sunlit[row, column] = sun

            # Sixteen blocks together refine the set of directions, for the wider filter.
            block = stratum_of(column >> 2, row >> 2, eye.salt)
            height = ((stratum >> 2) + ((block >> 2) + 0.5) / 4) / 4
            turn = (stratum & 3) * 64 + (stratum >> 2) * 23 + (block & 3) * 16 & 255
            heading = scattered(normal, height, _COSINES[turn], _SINES[turn])
            contact = max(light.contact, 0.04 * lane(normal, 3))
            bounces = (stratum + (stratum >> 2) + block + (block >> 2)) & 1
            distance, part, face = nearest(geometry, point, heading, FAR if bounces else contact)
            openness = min(distance / contact, 1.0)
            bounce = pack(0.0, 0.0, 0.0, 0.0)
            if bounces and part == MISS:
                bounce = with_fourth(clear_sky(light, unit(heading)), 1.0)
            elif bounces:
                there = normal_at(geometry, surfaces.corners, part, face, point, heading)
                pick = noise(row * 4096 + column, eye.salt)
                target = point + heading * distance
                bounce = incoming(geometry, light, target, there, pick, 0.45 + 0.55 * openness)
                bounce *= mean_albedo(geometry, surfaces, part, face) * lane(there, 3)
                bounce = with_fourth(minimum(bounce, ceiling), 1.0)
            store(lattice, (row, column), join(bounce, pack(openness, lamp, sun, 1.0)))


@inlined
def kinship(here: Floats, there: Floats, ray_there: Floats, plane: float) -> float:
    """1 where another pixel lies on this one's surface, falling to 0.

    `plane` is this pixel's normal dotted with its position from the eye.
    """
    off_plane = abs(dot(here, ray_there) * lane(there, 3) - plane) / lane(here, 3)
    alike = max(dot(here, there), 0.0)
    return max(1 - 45 * off_plane, 0.0) * (0.02 + alike**4)


@hot
def smooth(
    eye: Eye, seen: np.ndarray, source: np.ndarray, target: np.ndarray, taps: np.ndarray
) -> None:
    """One pass of the filter. A tap is its lattice offset (x, y) and a weight for each half."""
    rows, columns = source.shape[:2]
    for row in range(rows):
        for column in range(columns):
            here = load4(seen, (row * STEP, column * STEP))
            if lane(here, 3) >= SKY_DEPTH:
                continue
            ray = pixel_ray(eye, float(column * STEP), float(row * STEP))
            plane = dot(here, ray) * lane(here, 3)
            summed = load(source, (row, column)) * 1e-3
            for tap in range(len(taps)):
                x, y = column + int(taps[tap, 0]), row + int(taps[tap, 1])
                if 0 <= x < columns and 0 <= y < rows:
                    there = load4(seen, (y * STEP, x * STEP))
                    ray = pixel_ray(eye, float(x * STEP), float(y * STEP))
                    weights = load(taps, (tap, 2)) * kinship(here, there, ray, plane)
                    summed += load(source, (y, x)) * weights
            store(target, (row, column), summed)


@inlined
def light_at(eye: Eye, seen: np.ndarray, lattice: np.ndarray, x: int, y: int) -> Floats:
    """The lattice's values for a pixel, from the entries around it that share its surface."""
    here = load4(seen, (y, x))
    plane = dot(here, pixel_ray(eye, float(x), float(y))) * lane(here, 3)
    summed = pack(0.0, 0.0, 0.0, 0.0)
    for reach in (0, 2):  # the wider search is for thin parts that fell between entries
        for row in range(max(y // 2 - reach, 0), min((y + 3) // 2 + reach, lattice.shape[0])):
            for column in range(
                max(x // 2 - reach, 0), min((x + 3) // 2 + reach, lattice.shape[1])
            ):
                ray = pixel_ray(eye, float(column * STEP), float(row * STEP))
                weight = kinship(here, load4(seen, (row * STEP, column * STEP)), ray, plane)
                summed += load(lattice, (row, column)) * (weight + 1e-4)
        if lane(summed, 7) > 0.1:
            break
    one = pack(1.0, 1.0, 1.0, 1.0)
    return summed / maximum(join(one * lane(summed, 3), one * lane(summed, 7)), 1e-12)


def shadow_sharpness(sunlit: np.ndarray) -> np.ndarray:
    """How far to trust one ray over the filter: not at all where rays flicker in a penumbra."""
    changes = (sunlit != np.roll(sunlit, 1, 0)).astype(np.float32) + (
        sunlit != np.roll(sunlit, 1, 1)
    )
    return np.clip(1.9 - 3.6 * cv2.blur(changes, (5, 5)), 0, 0.75)


def _taps(spacing: int, bounce: list[float], shadow: list[float], axis: int) -> np.ndarray:
    taps = np.zeros((len(bounce), 10), np.float32)
    taps[:, axis] = (np.arange(len(bounce)) - len(bounce) // 2) * spacing
    taps[:, 2:6] = np.divide(bounce, sum(bounce))[:, None]
    taps[:, 6:] = np.divide(shadow, sum(shadow))[:, None]
    return taps


FILTER_PASSES = [
    *(_taps(1, [1, 2, 2, 2, 1], [1, 2, 2, 2, 1], axis) for axis in (0, 1)),
    *(_taps(4, [1, 2, 2, 2, 1], [0, 0.1, 1, 0.1, 0], axis) for axis in (0, 1)),
]
