"""Points, directions and colours, each held in the first three lanes of a `Floats`."""

import math

from playdepth.world.render.floats import Floats, dot, inlined, lane, pack


@inlined
def unit(vector: Floats) -> Floats:
    return vector * (1.0 / math.sqrt(dot(vector, vector) + 1e-30))


@inlined
def cross(a: Floats, b: Floats) -> Floats:
    ax, ay, az, bx, by, bz = lane(a, 0), lane(a, 1), lane(a, 2), lane(b, 0), lane(b, 1), lane(b, 2)
    return pack(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx, 0.0)


@inlined
def mix(a: Floats, b: Floats, share: float) -> Floats:
    return a + (b - a) * share


@inlined
def with_fourth(vector: Floats, fourth: float) -> Floats:
    return pack(lane(vector, 0), lane(vector, 1), lane(vector, 2), fourth)


@inlined
def brightness(colour: Floats) -> float:
    return dot(colour, pack(0.3, 0.55, 0.15, 0.0))


@inlined
def noise(a: int, b: int) -> float:
    """A repeatable number in [0, 1) for each pair of integers."""
    bits = (a * 0x9E3779B1 + b * 0x85EBCA77) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 15)) * 0x2C1B3C6D) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 13)) * 0x297A2D39) & 0xFFFFFFFF
    return (bits >> 8) / 0x1000000
