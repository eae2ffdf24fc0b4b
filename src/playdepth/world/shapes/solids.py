"""Manufactured shapes: turned, rounded and extruded."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from playdepth.world.shapes.bank import Shape, seeded, shape
from playdepth.world.shapes.mesh import Mesh, faceted, lathe, merge, outline, sheet, stack, tube

_ARC = np.linspace(0, np.pi, 11)
_LOOP = np.linspace(0, 2 * np.pi, 9)
# fmt: off
_PROFILES: dict[str, ArrayLike] = {
    "cylinder": [(0, 0), (1, 0), (1, 0), (1, 1), (1, 1), (0, 1)],
    "cone": [(0, 0), (1, 0), (1, 0), (0.1, 1), (0, 1)],
    "sphere": list(zip(np.sin(_ARC), 0.5 - 0.5 * np.cos(_ARC), strict=True)),
    "dome": [(0, 0), (1, 0), (1, 0), (0.94, 0.35), (0.75, 0.67), (0.42, 0.9), (0, 1)],
    "shade": [(1, 0), (0.62, 1)],
    "bottle": [(0, 0), (1, 0), (1, 0), (1, 0.55), (0.85, 0.66), (0.4, 0.76), (0.34, 1), (0, 1)],
    "jar": [(0, 0), (0.9, 0), (1, 0.06), (1, 0.75), (0.92, 0.88), (0.5, 1), (0, 1)],
    "cup": [(0, 0), (0.8, 0), (0.8, 0), (1, 1), (1, 1), (0.92, 1), (0.92, 1), (0.7, 0.1), (0, 0.1)],
    "pot": [(0, 0), (0.7, 0), (0.7, 0), (1, 1), (1, 1), (0.9, 1), (0.9, 0.85), (0, 0.85)],
    "bowl": [(0, 0), (0.45, 0), (0.8, 0.4), (1, 1), (0.95, 1), (0.74, 0.45), (0.4, 0.14), (0, 0.1)],
    "goblet": [(0, 0), (0.8, 0), (0.12, 0.06), (0.1, 0.42), (0.85, 0.56), (1, 0.75), (0.85, 1)],
    "spindle": [(0.5, 0), (0.6, 0.2), (0.95, 0.55), (0.6, 0.66), (1, 0.7), (0.6, 0.75), (1, 0.8),
                (1, 1), (0, 1)],
    "tyre": [(0.62, 0.1), (0.68, 0), (0.92, 0), (1, 0.15), (1, 0.85), (0.92, 1), (0.68, 1),
             (0.62, 0.9)],
    "ring": list(zip(0.94 + 0.06 * np.cos(_LOOP), 0.5 + 0.5 * np.sin(_LOOP), strict=True)),
    "torus": list(zip(0.78 + 0.22 * np.cos(_LOOP), 0.5 + 0.5 * np.sin(_LOOP), strict=True)),
    "limb": [(0, -0.1), (0.7, -0.05), (0.96, 0.06), (1, 0.3), (0.86, 0.65), (0.72, 0.98),
             (0.5, 1.05), (0, 1.08)],
    "skirt": [(1, 0), (0.9, 0.4), (0.74, 0.8), (0.6, 1)],
}
# fmt: on
PROFILES = tuple(_PROFILES)


@shape
def turned(profile: str, sides: int = 18) -> Mesh:
    """One of the `PROFILES`, turned on a lathe."""
    return lathe(_PROFILES[profile], sides)


@shape
def vase(variant: int) -> Mesh:
    rng = seeded("vase", variant)
    height = np.linspace(0, 1, 12)
    waves = np.sin(height * rng.uniform(4, 9) + rng.uniform(-0.6, 1)) * rng.uniform(0.3, 0.6)
    diameter = 1 + waves - rng.uniform(0, 0.4) * height
    return lathe([(0, 0), *zip(diameter / diameter.max(), height, strict=True)])


@shape
def basin(squareness: float) -> Mesh:
    """A tub or sink: upright outside, with a flat rim and a hollow."""
    profile = [(1, 0), (1, 0.93), (0.98, 1), (0.86, 1), (0.81, 0.92), (0.7, 0.3), (0.5, 0.2)]
    return lathe([*profile, (0, 0.2)], 28, squareness)


def rounded(width: float, height: float, depth: float, radius: float) -> Shape:
    """A box whose edges have about this radius once it is scaled to this size."""
    steps = (round(math.log(side / radius / 2, 2.2)) for side in (width, height, depth))
    return _rounded(*(min(max(step, 0), 4) for step in steps))


@shape
def _rounded(*steps: int) -> Mesh:
    radii = 0.5 / 2.2 ** np.array(steps)
    quarter = np.linspace(0, np.pi / 2, 4)
    around = np.concatenate([quarter + turn * np.pi / 2 for turn in range(4)])
    rise = np.concatenate([quarter - np.pi / 2, quarter])[:, None]
    ball = stack(np.cos(rise) * np.cos(around), np.sin(rise), np.cos(rise) * np.sin(around))
    signs = np.repeat([1, -1, -1, 1], 4), np.repeat([-1, 1], 4)[:, None], np.repeat([1, -1], 8)
    points = ball * radii + stack(*signs) * (0.5 - radii) + (0, 0.5, 0)
    poles = np.zeros((2, 1, 16, 3))
    poles[1, ..., 1] = 1
    mesh = sheet(np.concatenate([poles[0], points, poles[1]]), closed=True)
    # Exact normals, so that the flat faces stay flat.
    centred = mesh.points - (0, 0.5, 0)
    mesh.normals[..., :3] = (centred - np.clip(centred, radii - 0.5, 0.5 - radii)) / radii**2
    return mesh


@shape
def roof(hip: float) -> Mesh:
    """A ridge along x, shortened at each end by `hip`."""
    a, b, c, d = (-0.5, 0, -0.5), (0.5, 0, -0.5), (0.5, 0, 0.5), (-0.5, 0, 0.5)
    e, f = (hip - 0.5, 1, 0), (0.5 - hip, 1, 0)
    return faceted([(a, b, f), (a, f, e), (d, c, f), (d, f, e), (a, d, e), (b, c, f)])


@shape
def plate(corners: int) -> Mesh:
    """A flat upright polygon that faces z."""
    angles = np.arange(corners + 1) * (2 * np.pi / corners) + (np.pi / 8 if corners == 8 else 0)
    rim = stack(0.5 * np.sin(angles), 0.5 + 0.5 * np.cos(angles), 0)
    return faceted([((0, 0.5, 0), rim[index], rim[index + 1]) for index in range(corners)])


@shape
def arch(thickness: float) -> Mesh:
    """A bent rod that stands on both ends: a handle, a tap or a chair back."""
    bend = stack(0.5 * np.cos(_ARC), 0.55 + 0.45 * np.sin(_ARC), 0)
    mesh = tube(np.vstack([(0.5, 0, 0), bend, (-0.5, 0, 0)]), thickness)
    mesh.points[..., 2] *= 0.5 / thickness
    mesh.normals[..., 2] /= 0.5 / thickness
    return mesh


@shape
def archway(opening: float) -> Mesh:
    """A wall that fills the unit box, but for a round-headed opening of this share of its width."""
    crown = stack(0.5 * opening * np.cos(_ARC), 0.6 + 0.3 * np.sin(_ARC), 0)
    inner = np.vstack([crown[0] * (1, 0, 1), crown, crown[-1] * (1, 0, 1)])
    outer = stack(np.linspace(0.5, -0.5, len(crown)), 1, 0)
    outer = np.vstack([(0.5, 0, 0), outer, (-0.5, 0, 0)])
    front = np.array([0, 0, 0.5])
    rings = [inner + front, outer + front, outer - front, inner - front, inner + front]
    return faceted(np.concatenate([sheet(np.stack(pair)).points for pair in pairwise(rings)]))


@shape
def spokes(count: int, thickness: float) -> Mesh:
    """Rods from the y axis to the rim, at half height."""
    ends = stack(outline(count)[0] / 2, 0.5, outline(count)[1] / 2)
    hub = np.array([0, 0.5, 0])
    return merge(*(tube(np.array([hub, end]), thickness, 4) for end in ends))


@shape
def wire(variant: int) -> Mesh:
    """A tangle of thin rod, such as a cable."""
    rng = seeded("wire", variant)
    along = np.linspace(0, 1, 60)[:, None]
    path = np.sin(along * rng.uniform(3, 14, 3) + rng.uniform(0, 6, 3)) * 0.3
    path += np.sin(along * rng.uniform(10, 24, 3)) * 0.18
    return tube(path + np.array([0, 0.5, 0]), rng.uniform(0.005, 0.02), 5)


@shape
def pierced(variant: int) -> Mesh:
    """An upright sheet with a grid of holes."""
    rng = seeded("pierced", variant)
    holes, web = rng.integers(2, 14), rng.uniform(0.08, 0.5)
    lines = (np.arange(holes + 1)[:, None] + (0, web)).ravel() / (holes + web)
    gap = np.arange(len(lines) - 1) % 2 == 1
    return sheet(stack(lines - 0.5, lines[:, None], 0), keep=~(gap & gap[:, None]))
