"""Hair, as ribbons that a texture cuts into strands, and fur, as one triangle a tuft."""

from functools import cache

import numpy as np

from playdepth.world.render.tables import SLOT
from playdepth.world.shapes.bank import Shape, coat, seeded
from playdepth.world.shapes.mesh import Mesh, normalised, stack, wound_outward

# Each style's length and curl, in radii of the skull.
_STYLES = [(0.35, 0.2), (0.5, 0.5), (0.7, 0.15), (0.9, 0.3), (0.75, 1.1)]
_STYLES += [(2.2, 0.1), (2.4, 0.5), (3.2, 0.12), (3.8, 0.25), (1.5, 0.9)]
SHORT, LONG = range(5), range(4, 10)


def on_scalp(points: np.ndarray) -> np.ndarray:
    """For points around a skull that is the unit ball, and faces +z."""
    x, y, z = points.T
    hairline = np.interp(z, [-1, -0.4, -0.2, 0.25, 0.55, 1], [-0.75, -0.6, 0.1, 0.1, 0.45, 0.55])
    return (y > hairline) & (np.abs(x) < 1.3)


@cache
def hairdo(style: int, fine: bool) -> Shape:
    """Locks that are combed from a parting, fall, and slide around that skull and its face."""
    rng, (length, curl) = seeded("hairdo", style), _STYLES[style]
    count, links = (320, 8) if fine else (70, 4)
    roots = normalised(rng.standard_normal((4 * count, 3)))
    point = roots = roots[on_scalp(roots)][:count]
    parting = rng.uniform(-0.4, 0.4)
    comb = stack(np.sign(roots[:, 0] - parting), -0.2, -0.5)
    heading = normalised(comb - roots * np.sum(comb * roots, axis=1, keepdims=True))
    step = length / links * rng.uniform(0.6, 1.15, (count, 1))
    layer = rng.uniform(0.03, 0.16, (count, 1))
    path = [0.95 * roots]
    for link in range(1, links + 1):
        heading = heading + (0, -1.6, 0) * step + curl * rng.normal(0, 0.5, (count, 3))
        moved = point + normalised(heading) * step
        moved[:, 2] = np.where(moved[:, 1] < 0.4, np.minimum(moved[:, 2], 0.55), moved[:, 2])
        # Below its middle, the head is as good as a cylinder.
        radial = moved * np.where(moved[:, 1:2] < 0, (1, 0, 1), 1)
        radius = np.linalg.norm(radial, axis=1, keepdims=True)
        least = 1 + layer * (link / links) ** 0.3
        moved += radial * (radius.clip(least, least + 0.1 + 0.25 * curl) / radius - 1)
        heading, point = normalised(moved - point), moved
        path.append(point)

    spines = np.stack(path, axis=1)
    outward = normalised(spines * np.where(spines[..., 1:2] < 0, (1, 0.1, 1), 1))
    across = normalised(np.cross(np.gradient(spines, axis=1), outward)) * 2.8 / np.sqrt(count)
    # For each lock, link and edge: its position, normal, shade, u and v.
    grid = np.empty((count, links + 1, 2, 9))
    grid[..., :3] = np.stack([spines - across, spines + across], axis=2)
    grid[..., 3:6] = outward[:, :, None]
    grid[..., 6] = rng.uniform(0.7, 1.3, (count, 1, 1))
    grid[..., 7] = rng.random((count, 1, 1)) + np.array([0, 0.25])
    grid[..., 8] = np.linspace(0.01, 0.99, links + 1)[:, None]
    quads = np.stack([grid[:, :-1, 0], grid[:, 1:, 0], grid[:, 1:, 1], grid[:, :-1, 1]], axis=2)
    corners = quads[:, :, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 9)
    mesh = wound_outward(Mesh(corners[..., :3], corners[..., 3:]))
    return Shape.of(Mesh(mesh.points, mesh.normals[..., :4]), coat(mesh.normals[..., 4:]))


def fur(skin: Shape, length: float, count: int) -> Shape:
    """Tufts that lean down and toward -z. Each has the coat of the point where it grows."""
    rng = seeded("fur", count)
    corner, first, second = skin.corner_and_edges(np.arange(len(skin.order))).transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(first, second), axis=1)
    faces = rng.choice(len(areas), count, p=areas / areas.sum())
    along, across, _ = rng.dirichlet((1, 1, 1), count).T[..., None]
    roots = corner[faces] + along * first[faces] + across * second[faces]
    outward = normalised(skin.corners[faces, :, :3].sum(axis=1))
    outward *= np.sign(np.sum(outward * (roots - skin.bounds[:3])))
    growth = 0.6 * outward + (0, -0.45, -0.45) + rng.normal(0, 0.25, (count, 3))
    growth *= length * rng.uniform(0.5, 1.3, (count, 1))
    side = normalised(np.cross(growth, outward)) * 0.09 * length
    normals = np.empty((count, 3, 4))
    normals[..., :3] = outward[:, None]
    normals[..., 3] = rng.uniform(0.75, 1.25, (count, 1)) * (0.85, 0.85, 1.3)
    mesh = wound_outward(Mesh(np.stack([roots - side, roots + side, roots + growth], 1), normals))
    if not len(skin.coats):
        return Shape.of(mesh)
    under = skin.coats[faces]
    uvs = under[:, :2] + along * under[:, 2:4] + across * under[:, 4:SLOT]
    return Shape.of(mesh, coat(np.repeat(uvs[:, None], 3, axis=1), under[:, SLOT]))
