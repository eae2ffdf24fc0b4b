"""Plants as real geometry, leaf by leaf, so that their depth has the true holes."""

from functools import cache

import numpy as np

from playdepth.world.shapes.bank import seeded, shape
from playdepth.world.shapes.mesh import Mesh, faceted, merge, normalised, sheet, stack, tube

VARIANTS = 6
_UP = np.array([0.0, 1.0, 0.0])


def _leaves(
    rng: np.random.Generator, centres: np.ndarray, outward: np.ndarray, size: float
) -> Mesh:
    """Diamond leaves that lean toward `outward`, and are shaded mostly as if they faced it."""
    count = len(centres)
    facing = normalised(normalised(outward) + 0.75 * rng.standard_normal((count, 3)))
    along = normalised(np.cross(facing, rng.standard_normal((count, 3))))
    along *= size * rng.uniform(0.6, 1.3, (count, 1))
    across = 0.62 * np.cross(facing, along)
    quads = centres[:, None] + np.stack([along, across, -along, -across], axis=1)
    normals = np.empty((count, 3, 4))
    normals[..., :3] = normalised(facing + 1.5 * normalised(outward))[:, None]
    normals[..., 3] = rng.uniform(0.6, 1.4, (count, 1))
    return merge(Mesh(quads[:, [0, 1, 2]], normals), Mesh(quads[:, [0, 2, 3]], normals))


@cache
def _boughs(variant: int) -> np.ndarray:
    """The centres of a broadleaf tree's clumps."""
    rng = seeded("boughs", variant)
    spread = normalised(rng.standard_normal((34, 3))) * rng.uniform(0.45, 1, (34, 1))
    return spread * (0.4, 0.3, 0.4) + (0, 0.62, 0)


@shape
def crown(variant: int, leaves: int) -> Mesh:
    """With this many leaves in each clump: the fewer, the larger."""
    rng = seeded("crown", variant)
    clumps = np.repeat(_boughs(variant), leaves, axis=0)
    offsets = normalised(rng.standard_normal(clumps.shape)) * rng.uniform(0.3, 1, (len(clumps), 1))
    centres = clumps + offsets * (0.15, 0.1, 0.15)
    return _leaves(rng, centres, offsets + 2 * (centres - 0.5 * _UP), 0.27 / np.sqrt(leaves))


@shape
def branches(variant: int, twigs: int) -> Mesh:
    """The trunk and limbs that carry a `crown`, with this many twigs on each limb."""
    rng = seeded("branches", variant)
    along = np.linspace(0, 1, 5)[:, None]
    trunk = along * 0.7 * _UP + 0.012 * rng.standard_normal((5, 3)) * along - 0.02 * _UP
    wood = [tube(trunk, [0.026, 0.019, 0.016, 0.011, 0.004], 8)]
    for end in _boughs(variant)[:: 1 if twigs else 2]:
        start = _UP * max(end[1] - 0.35, 0.22)
        limb = start + (end - start) * along ** (0.8, 1.3, 0.8) + 0.01 * rng.normal(size=(5, 3))
        wood.append(tube(limb, np.linspace(0.01, 0.003, 5), 4))
        for fork in limb[rng.integers(2, 5, twigs)]:
            tip = fork + 0.07 * rng.standard_normal(3) + 0.06 * _UP
            wood.append(tube(np.array([fork, tip]), [0.003, 0.001], 3))
    return merge(*wood)


@shape
def conifer(variant: int, count: int) -> Mesh:
    rng = seeded("conifer", variant)
    tier = np.floor((1 - np.sqrt(rng.random(count))) * 15) / 15
    angle = rng.integers(9, size=count) * 0.7 + tier * 40 + 0.13 * rng.standard_normal(count)
    radius = 0.5 * (1 - tier) * np.sqrt(rng.random(count)) * (0.85 + 0.15 * np.sin(3 * angle))
    outward = stack(np.cos(angle), 0.8, np.sin(angle))
    centres = stack(
        radius * np.cos(angle), 0.2 + 0.84 * tier - 0.16 * radius, radius * np.sin(angle)
    )
    return _leaves(
        rng, centres + 0.008 * rng.standard_normal((count, 3)), outward, 1.8 / np.sqrt(count)
    )


@shape
def bush(variant: int, count: int) -> Mesh:
    """A lumpy ball of `count` leaves; variant 0 is a clipped, square hedge."""
    rng = seeded("bush", variant, count)
    outward = normalised(rng.standard_normal((count, 3)))
    if variant:
        reach = 0.8 + 0.12 * np.sin(outward @ rng.normal(0, 4, (3, 3))).sum(axis=1, keepdims=True)
    else:
        reach = 1 / np.linalg.norm(outward, 6, axis=1, keepdims=True)
    centres = 0.5 * outward * reach * (1 - 0.3 * rng.random((count, 1)) ** 2) + 0.45 * _UP
    return _leaves(rng, centres, outward, 1.35 / np.sqrt(count))


@shape
def fronds(variant: int) -> Mesh:
    """Long leaves that arch from one point: a house plant, a fern or the head of a palm."""
    rng = seeded("fronds", variant)
    along = np.linspace(0, 1, 7)[:, None]
    width = rng.uniform(0.018, 0.075) * np.sin(np.pi * along ** rng.uniform(0.8, 2)) + 0.003
    blades = []
    for angle in rng.uniform(0, 2 * np.pi, rng.integers(16, 34)):
        reach = rng.uniform(0.1, 0.55)
        out, side = stack(np.cos(angle), 0, np.sin(angle)), stack(-np.sin(angle), 0, np.cos(angle))
        spine = out * reach * along**1.3 + _UP * rng.uniform(0.8, 1.2) * (
            along - 1.3 * reach * along**3
        )
        rows = [spine - side * width + 0.3 * width * _UP, spine, spine + side * width]
        blades.append(sheet(np.stack(rows, axis=1), shade=rng.uniform(0.7, 1.3)))
    return merge(*blades)


@shape
def grass(variant: int) -> Mesh:
    rng, count = seeded("grass", variant), 170
    roots = rng.normal(0, 0.22, (count, 3)) * (1, 0, 1)
    side = normalised(rng.standard_normal((count, 3)) * (1, 0, 1)) * 0.012
    tips = roots + rng.normal(0, 0.06, (count, 3)) + _UP * rng.uniform(0.4, 1, (count, 1))
    mesh = faceted(np.stack([roots - side, roots + side, tips], axis=1))
    mesh.normals[..., 1] += 0.6
    mesh.normals[..., 3] = rng.uniform(0.7, 1.3, (count, 1)) * (0.7, 0.7, 1.5)
    return mesh
