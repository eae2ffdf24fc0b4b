"""Random colours with the statistics of real things, as display RGB from 0 to 1."""

from colorsys import hsv_to_rgb
from random import Random

type Colour = tuple[float, float, float]
WHITE, BLACK = (0.92, 0.92, 0.9), (0.13, 0.13, 0.14)
_COMMON_HUES = (0.0, 0.02, 0.06, 0.08, 0.1, 0.13, 0.25, 0.4, 0.55, 0.6, 0.63, 0.95)


def scaled(colour: Colour, factor: float) -> Colour:
    red, green, blue = colour
    return min(red * factor, 0.96), min(green * factor, 0.96), min(blue * factor, 0.96)


def grey(rng: Random, low: float = 0.15, high: float = 0.9) -> Colour:
    return hsv_to_rgb(rng.choice((0.1, 0.6)), rng.uniform(0, 0.07), rng.uniform(low, high))


def vivid(rng: Random) -> Colour:
    hue = rng.choice(_COMMON_HUES) + rng.gauss(0, 0.02) if rng.random() < 0.8 else rng.random()
    return hsv_to_rgb(hue % 1, rng.uniform(0.45, 0.85), rng.uniform(0.4, 0.92))


def muted(rng: Random) -> Colour:
    hue = (rng.choice(_COMMON_HUES) + rng.gauss(0, 0.02)) % 1
    return hsv_to_rgb(hue, rng.uniform(0.1, 0.5), rng.uniform(0.22, 0.8))


def pale(rng: Random) -> Colour:
    hue = rng.uniform(0.06, 0.15) if rng.random() < 0.7 else rng.random()
    return hsv_to_rgb(hue, 0.28 * rng.random() ** 2, rng.uniform(0.76, 0.94))


def everyday(rng: Random) -> Colour:
    """Most things are neutral, and a few are bright."""
    if rng.random() < 0.14:
        return grey(rng, 0.1, 0.22)
    return rng.choice((grey, pale, pale, muted, muted, muted, vivid, vivid))(rng)


def timber(rng: Random) -> Colour:
    value = rng.uniform(0.24, 0.85)
    return hsv_to_rgb(0.025 + 0.08 * value + rng.gauss(0, 0.006), rng.uniform(0.35, 0.66), value)


def earth(rng: Random) -> Colour:
    return hsv_to_rgb(rng.uniform(0.05, 0.12), rng.uniform(0.12, 0.45), rng.uniform(0.35, 0.72))


def leaf(rng: Random) -> Colour:
    hue = rng.uniform(0.17, 0.3) if rng.random() < 0.87 else rng.uniform(0.05, 0.16)
    return hsv_to_rgb(hue, rng.uniform(0.3, 0.58), rng.uniform(0.3, 0.5))


def skin(rng: Random) -> Colour:
    value = rng.uniform(0.36, 0.9)
    return hsv_to_rgb(rng.uniform(0.045, 0.07), 0.62 - 0.36 * value, value)


def hair(rng: Random) -> Colour:
    return hsv_to_rgb(
        rng.uniform(0.05, 0.11), rng.uniform(0.1, 0.55), 0.12 + 0.6 * rng.random() ** 2.5
    )
