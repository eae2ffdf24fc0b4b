"""Shapes made of wire, which stereo and single-image models most often lose."""

import numpy as np

from playdepth.world.shapes.bank import seeded, shape
from playdepth.world.shapes.mesh import Mesh, merge, normalised, outline, stack, tube

VARIANTS = 6


def _rods(starts: np.ndarray, ends: np.ndarray, radius: float) -> Mesh:
    return merge(*(tube(np.array(pair), radius, 4) for pair in zip(starts, ends, strict=True)))


@shape
def netting(variant: int) -> Mesh:
    """An upright square of crossed wires. Odd variants run diagonally, as chain link does."""
    count = (6, 8, 10, 12, 16, 20)[variant]
    along = np.linspace(-0.5, 0.5, count + 1)
    if variant % 2:
        starts = np.vstack([stack(along[:-1], -0.5, 0), stack(-0.5, along[1:-1], 0)])
        ends = -starts[:, [1, 0, 2]]
    else:
        starts, ends = stack(along, -0.5, 0), stack(along, 0.5, 0)
    wires = np.array([starts, ends])
    crossed = np.hstack([wires, wires[..., [1, 0, 2]] * (-1, 1, 1)]) + np.array([0, 0.5, 0])
    return _rods(crossed[0], crossed[1], 0.04 / count)


@shape
def cage(variant: int) -> Mesh:
    """Bars and hoops: a wire basket, a bird cage or a fan's guard."""
    rng = seeded("cage", variant)
    height = np.linspace(0, 1, 7)[:, None]
    radius = 0.5 * (np.sqrt(1.001 - height**4) if variant % 2 else 0.7 + 0.3 * height)
    x, z = outline(int(rng.integers(12, 28)))
    grid, width = stack(radius * x, height, radius * z), rng.uniform(0.004, 0.009)
    hoops = (tube(np.vstack([ring, ring[:1]]), width, 4) for ring in grid[:: 1 + variant % 3])
    return merge(*(tube(bar, width, 4) for bar in grid.transpose(1, 0, 2)), *hoops)


@shape
def twigs(variant: int) -> Mesh:
    """Bare stems that fork again and again."""
    rng = seeded("twigs", variant)
    starts, headings = np.zeros((4, 3)), np.tile((0.0, 1, 0), (4, 1))
    wood = []
    for generation in range(4):
        headings = normalised(headings + rng.normal(0, 0.33, headings.shape))
        ends = starts + headings * rng.uniform(0.2, 0.5, (len(starts), 1)) * 0.8**generation
        wood.append(_rods(starts, ends, 0.007 * 0.75**generation))
        starts, headings = np.repeat(ends, 2, axis=0), np.repeat(headings, 2, axis=0)
    return merge(*wood)
