"""Flat things that invite a wrong depth: pictures with perspective, print, screens and signs."""

import string
from random import Random

import cv2
import numpy as np
from numpy.random import Generator

from playdepth.geometry.arrays import Image, Map
from playdepth.world import colours
from playdepth.world.noise import fractal
from playdepth.world.textures.bank import SIZE, X, Y, layers, texture

_LETTERS = list(string.ascii_uppercase + "AEIOU  ")
_WEIGHTS = ((255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0))


def _canvas(colour: object = 0) -> Image:
    return np.full((SIZE, SIZE, 3), colour, np.uint8)


def _finished(canvas: np.ndarray, shade: float | np.ndarray = 1.0) -> Map:
    pattern = layers(shade=shade)
    pattern[..., :3] = canvas / 255
    return pattern


def _colour(rng: Generator, vividness: float = 1.0) -> list[float]:
    colour = 255 * np.array(colours.everyday(Random(rng.random())))
    return (colour.mean() + vividness * (colour - colour.mean())).tolist()


def _write(rng: Generator, canvas: Image, x: int, y: int, scale: float, colour: tuple) -> None:
    """A line of nonsense from (x, y) to the far margin."""
    words = "".join(rng.choice(_LETTERS, max(int((SIZE - 2 * x) / (20 * scale)), 1)))
    font = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_TRIPLEX)[rng.integers(2)]
    cv2.putText(canvas, words, (x, y), font, scale, colour, max(int(3 * scale), 1), cv2.LINE_AA)


def _scatter(rng: Generator, canvas: Image, count: int, largest: float) -> None:
    """Overlapping shapes whose sizes follow a power law, as the things in a photograph do."""
    vividness, boxy = rng.uniform(0.5, 1), rng.random()
    palette = [_colour(rng, vividness) for _ in range(rng.integers(4, 20))]
    for index in range(count):
        size = largest / (1 + index) ** 0.5 * rng.uniform(0.4, 1.5, 2) + 2
        (x, y), colour = rng.uniform(0, SIZE, 2), palette[rng.integers(len(palette))]
        if rng.random() < boxy:
            canvas[int(y) : int(y + size[1]), int(x) : int(x + size[0])] = colour
        else:
            cv2.ellipse(canvas, ((x, y), tuple(size), rng.uniform(0, 180)), colour, -1, cv2.LINE_AA)


@texture(16)
def collage(rng: Generator) -> Map:
    canvas = _canvas(_colour(rng))
    _scatter(rng, canvas, int(np.exp(rng.uniform(2.5, 6.3))), 190)
    return _finished(canvas, 1 + rng.uniform(0.02, 0.15) * fractal(rng, SIZE, 1.2))


@texture(10)
def vista(rng: Generator) -> Map:
    """Ridges fading into haze, and a road or river that runs to the horizon."""
    haze, horizon = np.array([215, 215, 220]) + rng.normal(0, 15, 3), rng.uniform(0.35, 0.6)
    canvas = haze + ((90, 140, 215) - haze) * (1 - Y / horizon).clip(0)[..., None]
    canvas += (255 - canvas) * fractal(rng, SIZE, 1.9, stretch=3).clip(0, 1)[..., None]
    ground, rough = np.array([70, 90, 45]) + rng.normal(0, 20, 3), fractal(rng, SIZE, 1.0)
    skylines = fractal(rng, SIZE, 2.0, lowest=2)[::50]
    for index in range(4):
        below = horizon + 0.07 * (index - 1) + 0.06 * skylines[index] < Y
        tone = haze + (ground - haze) * (0.4 + 0.2 * index)
        canvas[below] = tone * (1 + 0.07 * index * rough[below, None])
    near = Y - horizon - 0.12
    course = rng.uniform(0.3, 0.7) + 0.4 * near * np.sin(near * rng.uniform(0, 16))
    canvas[np.abs(X - course) < near * rng.uniform(-0.5, 1.5)] = haze * rng.uniform(0.4, 0.8)
    return _finished(canvas.clip(0, 255))


@texture(8)
def corridor(rng: Generator) -> Map:
    """A street or a hall in one-point perspective."""
    x, y = X - rng.uniform(0.3, 0.7), Y - rng.uniform(0.4, 0.6)
    nearness = np.maximum(np.maximum(np.abs(x), np.abs(y) * 1.2), 0.06)
    side = np.where(np.abs(x) > np.abs(y) * 1.2, x > 0, 2 + (y > 0))
    canvas = np.array([_colour(rng, 0.5) for _ in range(4)])[side]
    along, across = rng.uniform(0.6, 1.5) / nearness, np.where(side < 2, y, x) / nearness
    panels = (along % 1 < 0.55) & (across * rng.uniform(1, 3) % 1 < 0.6)
    shade = (1 - panels * np.where(side < 2, 0.55, 0.15)) * (0.6 + nearness)
    return _finished(canvas, shade + 0.04 * fractal(rng, SIZE))


@texture(8)
def portrait(rng: Generator) -> Map:
    canvas, count = _canvas(_colour(rng, 0.3)), rng.integers(1, 4)
    _scatter(rng, canvas, 20, 150)
    canvas = cv2.GaussianBlur(canvas, (0, 0), 6)
    for index in range(count):
        x, y, size = SIZE * (index + 0.5) / count, rng.uniform(85, 125), 95 / count**0.7
        skin, dark = np.multiply((235, 185, 155), rng.uniform(0.45, 1)).tolist(), (45, 30, 25)
        for dx, dy, width, height, colour in (
            (0, 1.9, 2.0, 2.8, _colour(rng)),
            (0, -0.12, 1.0, 1.15, dark),
            (0, 0.05, 0.8, 1.05, skin),
            (-0.17, -0.03, 0.15, 0.07, dark),
            (0.17, -0.03, 0.15, 0.07, dark),
            (0, 0.32, 0.28, 0.07, (150, 70, 70)),
        ):
            oval = (x + dx * size, y + dy * size), (width * size, height * size), 0
            cv2.ellipse(canvas, oval, colour, -1, cv2.LINE_AA)
    return _finished(canvas, 1.15 - 0.3 * X + 0.04 * fractal(rng, SIZE))


@texture(12)
def label(rng: Generator) -> Map:
    """Packaging, a cover or a poster, in a material's own colours."""
    canvas = _canvas()
    for _ in range(rng.integers(1, 4)):
        top = rng.integers(SIZE)
        canvas[top : top + rng.integers(10, 90)] = _WEIGHTS[rng.integers(3)]
    oval = tuple(rng.uniform(70, 190, 2)), tuple(rng.uniform(50, 150, 2)), 0
    cv2.ellipse(canvas, oval, _WEIGHTS[rng.integers(3)], -1, cv2.LINE_AA)
    for y in range(50, SIZE, rng.integers(40, 90)):
        _write(
            rng,
            canvas,
            int(rng.integers(10, 60)),
            y,
            rng.uniform(0.5, 1.7),
            _WEIGHTS[rng.integers(4)],
        )
    return _finished(canvas)


@texture(4)
def lettering(rng: Generator) -> Map:
    """One line that fills the tile: a shop sign or a number plate."""
    line = _canvas()
    _write(rng, line, 14, 30, 1.2, _WEIGHTS[0])
    return _finished(cv2.resize(line[:38], (SIZE, SIZE)))


@texture(6)
def page(rng: Generator) -> Map:
    canvas, scale = _canvas(), rng.uniform(0.3, 0.7)
    for y in range(35, SIZE - 20, int(38 * scale)):
        if rng.random() < 0.75:
            _write(rng, canvas, int(rng.integers(20, 60)), y, scale, _WEIGHTS[0])
    x, y = rng.integers(20, 170, 2)
    canvas[y : y + rng.integers(70), x : x + 70] = _WEIGHTS[1]
    return _finished(canvas)


@texture(6)
def spines(rng: Generator) -> Map:
    """A run of books, too many to model one by one."""
    canvas, shade, left = _canvas(), np.ones((SIZE, SIZE)), 0
    while left < SIZE:
        right = left + int(rng.integers(8, 26))
        canvas[:, left:right] = _colour(rng)
        ink = _colour(rng, 0.2)
        for top in rng.integers(15, 230, rng.integers(2, 9)):
            canvas[top : top + rng.integers(4, 22), left + 3 : right - 2] = ink
        shade[:, left : left + 2] = 0.4
        left = right
    return _finished(canvas, shade)


@texture(4)
def road_sign(rng: Generator) -> Map:
    canvas = _canvas()
    cv2.circle(canvas, (128, 128), int(rng.uniform(60, 98)), _WEIGHTS[0], -1, cv2.LINE_AA)
    _write(rng, canvas, 70, 155, 2.6, _WEIGHTS[1])
    return _finished(canvas)
