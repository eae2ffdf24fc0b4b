"""Turning a scene's lists into the arrays that the tracer reads."""

from typing import NamedTuple

import numpy as np

from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.render.bvh import CHILDREN, build_hierarchy
from playdepth.world.render.tables import CASTS_SHADOW, MATERIAL, SHAPE, Geometry, Surfaces
from playdepth.world.scene import Scene
from playdepth.world.shapes import bank as meshes
from playdepth.world.textures.bank import texels

_FINISH = np.dtype([(name, np.float32) for name in Material._fields[1:]], align=True)
_THINNEST = 1e-4


class Assembly(NamedTuple):
    geometry: Geometry
    surfaces: Surfaces
    classes: np.ndarray
    """Of each part, and last the sky's, so that part -1 finds it."""
    instances: np.ndarray


def assemble(scene: Scene) -> Assembly:
    rows = np.array(scene.parts)
    axes = np.array(scene.axes, float).reshape(-1, 3, 4)[rows[:, 0].astype(int)]
    shapes, position, size = rows[:, 1].astype(int), rows[:, 4:7], rows[:, 7:10]
    linear = axes[..., :3] * np.maximum(size, _THINNEST)[:, None]
    offset = np.einsum("nij,nj->ni", axes[..., :3], position) + axes[..., 3]

    bounds = np.array([meshes.bounds[shape] for shape in shapes.tolist()])
    centre = np.einsum("nij,nj->ni", linear, bounds[:, :3]) + offset
    half = np.einsum("nij,nj->ni", np.abs(linear), bounds[:, 3:])
    nodes, leaves = build_hierarchy(centre - half, centre + half, 1)
    children = nodes[:, CHILDREN]
    children[children < 0] = ~leaves[~children[children < 0].astype(int), 0]

    numbers: dict[Material, int] = {}
    materials = np.array([numbers.setdefault(each, len(numbers)) for each in scene.materials])
    finishes = np.array([material[1:] for material in numbers], _FINISH)
    palettes = np.zeros((len(numbers), 4, 4), np.float32)
    palettes[..., :3] = [(each.palette + each.palette[:1] * 3)[:4] for each in numbers]
    palettes[:, 1:] -= palettes[:, :1]

    # A part's axes are at right angles, so the inverse is the transpose over the squared sizes.
    sizes = np.linalg.norm(linear, axis=1)
    parts = np.zeros((len(rows), 4, 4), np.float32)
    parts[:, :3, :3] = inverse_columns = linear / sizes[:, None] ** 2
    parts[:, 3, :3] = -np.einsum("nij,ni->nj", inverse_columns, offset)
    parts[:, SHAPE, 3], parts[:, MATERIAL, 3] = shapes, materials
    lets_light_by = finishes["glow"] + finishes["daylit"] + finishes["clear"] > 0
    parts[:, CASTS_SHADOW, 3] = ~lets_light_by[materials]

    sizes = np.pad(sizes, ((0, 0), (0, 1))).astype(np.float32)
    return Assembly(
        Geometry(nodes, parts, meshes.nodes.array, meshes.triangles.array),
        Surfaces(meshes.corners.array, sizes, palettes, finishes, texels),
        np.append(rows[:, 2], Label.SKY).astype(np.uint8),
        np.append(rows[:, 3], 0).astype(np.uint16),
    )
