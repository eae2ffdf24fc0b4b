"""One dressed body in one pose, as a shape. Its triangles keep their order as it moves."""

from enum import IntEnum
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from playdepth.world.people.bodies import CHILDREN, MEN, WOMEN, bodies
from playdepth.world.people.poses import pose_bones
from playdepth.world.shapes.bank import Shape, coat, seeded
from playdepth.world.shapes.hair import on_scalp
from playdepth.world.shapes.mesh import Mesh, vertex_normals

_MODEL = 5
"""The body whose rest positions say where garments end. Every other has the same vertices."""


class Slot(IntEnum):
    """A figure's materials. A triangle takes the last of its corners'."""

    LIPS = 0
    HAIR = 1
    SKIN = 2
    BOTTOM = 3
    UNDER = 4
    """What shows under an open jacket."""
    TOP = 5


class Figure(NamedTuple):
    shape: Shape
    head: np.ndarray
    """(3, 4) posed-from-rest, as are the two `feet`."""
    feet: np.ndarray
    ankles: np.ndarray
    """At rest, as are the `eyes` and the `skull`."""
    eyes: np.ndarray
    skull: tuple[np.ndarray, np.ndarray]
    """The centre and radii of an ellipsoid around the cranium."""
    is_man: bool


class _Topology(NamedTuple):
    """One level of detail, and where its vertices lie on the model."""

    used: np.ndarray
    triangles: np.ndarray
    weights: np.ndarray
    rest: np.ndarray
    uvs: np.ndarray
    arm: np.ndarray
    """Metres from the shoulder, and 0 off the arm."""
    scalp: np.ndarray
    skirt: np.ndarray


@cache
def _topology(fine: bool, skirted: bool) -> _Topology:
    stock = bodies()
    skin, skirt = stock.triangles(fine)
    used, triangles = np.unique(np.vstack([skin, skirt]) if skirted else skin, return_inverse=True)
    rest = stock.vertices[_MODEL, used]
    folded = np.column_stack([np.abs(rest[:, 0]), rest[:, 1:]])
    arm = np.linalg.norm(folded - stock.joints[_MODEL, stock.bones["upperarm_l"]], axis=1)
    on_arm = stock.on("upperarm", "lowerarm", "hand", "index", "middle", "ring", "pinky", "thumb")
    # Cloth is printed from the front or from the side, whichever a triangle faces more.
    facing = np.abs(vertex_normals(rest, triangles)[triangles].sum(axis=1))
    sideways = (facing[:, 0] > facing[:, 2])[:, None, None]
    uvs = np.where(sideways, rest[triangles][..., [2, 1]], rest[triangles][..., :2]) * (1, -1)
    centre, radii = _skull(stock.vertices[_MODEL], stock.eyes[_MODEL])
    return _Topology(
        *(used, triangles, stock.weights[used], rest, uvs),
        arm=arm * (on_arm[used] > 0.5),
        scalp=on_scalp((rest - centre) / radii),
        skirt=np.isin(used, skirt),
    )


def _skull(vertices: np.ndarray, eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cranium = vertices[vertices[:, 1] > eyes[0, 1] + 0.03]
    low, high = cranium.min(axis=0), cranium.max(axis=0)
    centre = np.array([0, eyes[0, 1] + 0.015, (low[2] + high[2]) / 2])
    return centre, (high - centre) * 1.04


def _folds(rest: np.ndarray, on_limb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ridges from -1 to 1, which hang down the trunk and ring the limbs."""
    waves = rng.normal(0, 1, (3, 4)) * [[26], [26], [14]]
    stretched = rest * np.where(on_limb[:, None], (0.7, 1, 0.7), (1.3, 0.4, 1.3))
    phases = stretched @ waves + rng.uniform(0, 6.3, 4)
    phases += np.sin(phases[:, ::-1] * 0.4)
    return np.clip((0.64 - np.abs(np.sin(phases))).sum(axis=1), -1, 1)


def _dress(mesh: _Topology, rng: Random, *, fine: bool) -> tuple[np.ndarray, ...]:
    """Each vertex's slot, how far its cloth stands off the skin, its rise, and its shade."""
    x, y, z = np.abs(mesh.rest[:, 0]), mesh.rest[:, 1], mesh.rest[:, 2]
    sleeve, hem = rng.choice((0.13, 0.3, 0.47, 0.47, 0.47)), rng.uniform(0.86, 1.02)
    collar = 1.52 - rng.uniform(0.3, 0.8) * np.maximum(z + 0.02, 0) + 2 * np.maximum(x - 0.07, 0)
    collar = np.minimum(collar, 1.52)
    top = np.where(mesh.arm > 0, mesh.arm < sleeve, (y > hem) & (y < collar))
    cuff = 0.9 if mesh.skirt.any() else rng.choice((0.0,) * 6 + (0.55,))
    bottom = mesh.skirt | ((mesh.arm == 0) & (y <= hem) & (y > cuff))
    under = top & (x < rng.choice((0, 0, 0.05))) & (z > 0.03) & fine
    slots = np.select(
        [bodies().lips[mesh.used], mesh.scalp, under, top, bottom],
        [Slot.LIPS, Slot.HAIR, Slot.UNDER, Slot.TOP, Slot.BOTTOM],
        Slot.SKIN,
    )
    folds = _folds(mesh.rest, (mesh.arm > 0) | (y < 0.85), seeded(rng.random()))
    loose = rng.uniform(0.006, 0.018) * (top & ~under) * (1 + np.clip(1.25 - y, 0, 0.3) * 4)
    loose += rng.uniform(0.005, 0.014) * bottom * (1 + np.clip(0.6 - y, 0, 0.5) * 2)
    shade = 1 + 0.16 * folds * (top | bottom)
    # The triangles that cross the hem would leave it ragged, so their lower corners rise to it.
    rise, corners = np.zeros(len(y)), mesh.triangles[top[mesh.triangles].any(axis=1)]
    rise[corners] = np.maximum(hem - y[corners], 0) * (mesh.arm[corners] == 0)
    return slots, loose * (1 + 0.7 * folds) + 0.003 * under, rise, shade


def _face_shade(rest: np.ndarray, beard: float) -> np.ndarray:
    """Brows, lashes and stubble."""
    x, y, z = (np.abs(rest[:, 0]), *rest[:, 1:].T) - bodies().eyes[_MODEL, 0][:, None]
    brow = np.exp(-(((x - 0.002) / 0.022) ** 4) - ((y - 0.02 + 9 * x**2) / 0.0045) ** 2)
    lashes = np.exp(-((x / 0.016) ** 4) - ((y - 0.003) / 0.005) ** 2)
    jaw = np.exp(-(((y + 0.092 - 0.7 * np.maximum(x, 0)) / 0.035) ** 4)) * (z > -0.06)
    return (1 - (0.8 * brow + 0.55 * lashes) * (z > -0.005)) * (1 - beard * jaw)


def figure(variant: int, pose: str, fine: bool, time: float) -> Figure:
    """`variant` chooses the body, the cut of the clothes and the details of the pose."""
    rng, stock = Random(f"{variant}/{pose}"), bodies()
    group = rng.choice((WOMEN, MEN) * 5 + (() if pose in ("sit", "ride") else (CHILDREN,)))
    kin, share = rng.sample(group, 2), rng.random()
    vertices, joints, eyes = (
        share * each[kin[0]] + (1 - share) * each[kin[1]]
        for each in (stock.vertices, stock.joints, stock.eyes)
    )
    upright = pose not in ("sit", "ride", "crouch")
    mesh = _topology(fine, group is WOMEN and upright and rng.random() < 0.3)
    slots, standoff, rise, shade = _dress(mesh, rng, fine=fine)
    if fine:
        shade = shade * _face_shade(mesh.rest, (group is MEN) * rng.choice((0, 0.2, 0.7)))
    points = vertices[mesh.used]
    points = points + vertex_normals(points, mesh.triangles) * standoff[:, None]
    points[:, 1] += rise * (eyes[0, 1] / stock.eyes[_MODEL, 0, 1])

    # Linear blend skinning.
    bones = pose_bones(joints, pose, rng, time)
    blended = (mesh.weights @ bones.reshape(-1, 12).astype(np.float32)).reshape(-1, 3, 4)
    points = np.einsum("vij,vj->vi", blended[..., :3], points) + blended[..., 3]
    normals = np.column_stack([vertex_normals(points, mesh.triangles), shade]).astype(np.float32)
    posed = Mesh(points.astype(np.float32)[mesh.triangles], normals[mesh.triangles])
    shape = Shape.of(posed, coat(mesh.uvs, slots[mesh.triangles].max(axis=1)))
    feet = [stock.bones["foot_l"], stock.bones["foot_r"]]
    head, skull = bones[stock.bones["head"]], _skull(vertices, eyes)
    return Figure(shape, head, bones[feet], joints[feet], eyes, skull, group is MEN)
