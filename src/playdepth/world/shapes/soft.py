"""Shapes with folds and lumps: cloth, cushions, rocks and land."""

from functools import cache

import cv2
import numpy as np

from playdepth.geometry.arrays import Map
from playdepth.world.noise import fractal
from playdepth.world.shapes.bank import seeded, shape
from playdepth.world.shapes.mesh import Mesh, merge, outline, sheet, stack

VARIANTS = 8
LAND_SIDE = 161


def _wrinkles(rng: np.random.Generator, size: int) -> Map:
    """Ridges that run two ways, about -1 to 1."""
    one, other = (fractal(rng, size, 3.0, lowest=4, stretch=2.5) for _ in range(2))
    return (1.3 - np.abs(one) - 0.7 * np.abs(other.T)).astype(np.float32)


def _creases(relief: np.ndarray) -> np.ndarray:
    """Shade that darkens the hollows, which are too small for traced occlusion."""
    hollows = relief - cv2.GaussianBlur(relief, (0, 0), 1.5)
    return np.clip(1 + 0.1 * hollows / hollows.std(), 0.6, 1.1)


@shape
def pillow(variant: int) -> Mesh:
    rng = seeded("pillow", variant)
    u = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 12))
    v = u[:, None]
    puff = ((1 - u**2) * (1 - v**2)) ** rng.uniform(0.33, 0.5) * (1 + 0.07 * _wrinkles(rng, 12))
    x, z = 0.5 * u * (0.91 + 0.09 * v**2), 0.5 * v * (0.91 + 0.09 * u**2)
    return merge(*(sheet(stack(x, 0.5 + side * puff, z)) for side in (0.5, -0.5)))


@shape
def drape(variant: int) -> Mesh:
    """Cloth that lies on the unit box and hangs down its sides; higher variants are messier."""
    rng, size = seeded("drape", variant), 44
    u, v = np.meshgrid(*[np.linspace(-0.68, 0.68, size)] * 2)
    beyond = stack(u - np.clip(u, -0.45, 0.45), 0, v - np.clip(v, -0.45, 0.45))
    over = np.linalg.norm(beyond, axis=-1)
    bend = np.minimum(over / 0.08, 1) * np.pi / 2
    hang = np.minimum(np.maximum(over - 0.06, 0) / 0.17, 1.1)
    angle = np.arctan2(v, u)
    folds = np.sin(angle * rng.integers(14, 22) + 2 * np.sin(angle * 5 + variant))
    relief = _wrinkles(rng, size)
    outward = 0.055 * np.sin(bend) + hang * (0.014 + 0.012 * folds) + 0.004 * relief
    points = stack(u, 0, v) - beyond + beyond * (outward / (over + 1e-9))[..., None]
    points[..., 1] = 0.85 + 0.15 * np.cos(bend) - 0.8 * hang
    points[..., 1] += (relief + 1) * (0.004 + 0.011 * variant)
    return sheet(points, shade=_creases(relief) ** (0.2 + variant / 8))


@shape
def curtain(variant: int) -> Mesh:
    """Upright cloth in folds; odd variants are tied back to one side."""
    rng = seeded("curtain", variant)
    u, height = np.linspace(0, 1, 49), np.linspace(0, 1, 7)[:, None]
    phase = u * rng.uniform(28, 58) + 1.5 * np.sin(u * 9 + variant + height * rng.uniform(0, 2))
    tied = 1 - 0.6 * (variant % 2) * np.exp(-(np.maximum(height - 0.35, 0) ** 2) / 0.12)
    z = 0.5 * np.sin(phase) * (1 - 0.5 * height)
    return sheet(stack(u * tied - 0.5, height, z), shade=0.88 + 0.3 * z)


@shape
def heap(variant: int) -> Mesh:
    """Crumpled cloth, dropped where it lies."""
    rng, size = seeded("heap", variant), 24
    u, v = np.meshgrid(*[np.linspace(-1, 1, size)] * 2)
    x, z = u * np.sqrt(1 - v**2 / 2), v * np.sqrt(1 - u**2 / 2)
    relief = _wrinkles(rng, size)
    height = np.sqrt(np.maximum(1 - x**2 - z**2, 0)) * np.maximum(0.65 + 0.2 * relief, 0.1)
    x, z = (0.45 * side + 0.05 * fractal(rng, size, 3.0, lowest=2) for side in (x, z))
    return sheet(stack(x, height, z), shade=_creases(relief))


@shape
def garment(variant: int) -> Mesh:
    """A shirt or coat on a hanger, facing z."""
    rng = seeded("garment", variant)
    height = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.96, 1])[:, None]
    width = np.array([0.42, 0.44, 0.5, 0.5, 0.48, 0.43, 0.2, 0.04])[:, None]
    x, z = outline(24, 1.4)
    folds = 1 + (0.3 * rng.standard_normal(24) + 0.1 * rng.standard_normal((8, 24))) * (1 - height)
    return sheet(stack(x * width, height, z * width * folds), closed=True, shade=folds.clip(0.6, 1))


@shape
def rock(variant: int) -> Mesh:
    rng = seeded("rock", variant)
    rise = np.linspace(-1.57, 1.57, 18)[:, None]
    x, z = outline(28)
    ball = stack(np.cos(rise) * x, np.sin(rise), np.cos(rise) * z)
    # Random planes cut flats into the ball.
    reach = (ball @ rng.standard_normal((3, 16)) * 0.65).max(axis=-1).clip(0.9)
    reach *= 1 + 0.04 * fractal(rng, 28, 1.6)[:18] * np.cos(rise)
    return sheet(ball / reach[..., None] * 0.55 + (0, 0.45, 0), closed=True)


def _land_lines() -> np.ndarray:
    """Grid lines that crowd toward the middle, where the camera stands."""
    return 0.5 * np.sinh(np.linspace(-7.0, 7.0, LAND_SIDE)) / np.sinh(7.0)


@cache
def _land_heights(variant: int) -> np.ndarray:
    rng = seeded("land", variant)
    x, z = np.meshgrid(_land_lines(), _land_lines())
    distance = np.hypot(x, z)
    heights = np.zeros_like(x)
    for span, height in ((1.0, 0.2), (0.13, 0.007), (0.017, 0.0007), (0.0025, 0.00008)):
        field = fractal(rng, 128, rng.uniform(2.2, 2.8), lowest=2.5)
        where = np.dstack([x, z]).astype(np.float32) * np.float32(128 / span)
        layer = cv2.remap(field, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        if span == 1:  # ridges, which rise only away from the middle
            layer = (2.2 - np.abs(layer)) * np.minimum(distance / 0.3, 1) ** 1.7
        heights += height * layer / (1 + (distance / span) ** 2)
    return heights - heights[LAND_SIDE // 2, LAND_SIDE // 2]


@shape
def land(variant: int) -> Mesh:
    """A valley among mountains, at height 0 in the middle."""
    lines = _land_lines()
    return sheet(stack(lines, _land_heights(variant), lines[:, None]))


def land_height(variant: int, x: float, z: float) -> float:
    """The height of `land` at a point of the unit square."""
    spot = (np.arcsinh(np.array([x, z]) * 2 * np.sinh(7.0)) / 14 + 0.5) * (LAND_SIDE - 1)
    (column, row), (u, v) = spot.astype(int), spot % 1
    (a, b), (c, d) = _land_heights(variant)[row : row + 2, column : column + 2]
    return float((a + (b - a) * u) * (1 - v) + (c + (d - c) * u) * v)
