"""Turning a scene's lists into the arrays that the tracer reads."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from playdepth.world.labels import Label
from playdepth.world.materials import Material
from playdepth.world.render import tables
from playdepth.world.render.bvh import CHILDREN, build_hierarchy
from playdepth.world.render.tables import Geometry, Surfaces
from playdepth.world.scene import Scene
from playdepth.world.shapes.bank import BOX, Shape
from playdepth.world.textures.bank import GRIME

_FINISH = np.dtype([("texture", np.int32)] + [(name, np.float32) for name in Material._fields[2:]])
_THINNEST = 1e-4


class Assembly(NamedTuple):
    geometry: Geometry
    surfaces: Surfaces
    classes: np.ndarray
    """Of each part, and last the sky's, so that part -1 finds it."""
    instances: np.ndarray
    placements: np.ndarray
    """(parts, 3, 4): each part's world-from-unit transform."""
    shapes: list[Shape]
    """Each part's."""
    first_faces: dict[Shape, int]
    """Where each shape's triangles start among the geometry's."""


def assemble(scene: Scene) -> Assembly:
    rows = np.array(scene.parts)
    axes = np.array(scene.axes, float).reshape(-1, 3, 4)[rows[:, 0].astype(int)]
    position, size = rows[:, 3:6], rows[:, 6:9]
    linear = axes[..., :3] * np.maximum(size, _THINNEST)[:, None]
    offset = np.einsum("nij,nj->ni", axes[..., :3], position) + axes[..., 3]

    bounds = np.array([shape.bounds for shape in scene.shapes])
    centre = np.einsum("nij,nj->ni", linear, bounds[:, :3]) + offset
    half = np.einsum("nij,nj->ni", np.abs(linear), bounds[:, 3:])
    nodes, leaves = build_hierarchy(centre - half, centre + half, 1)
    children = nodes[:, CHILDREN]
    children[children < 0] = ~leaves[~children[children < 0].astype(int), 0]

    shapes = sorted(dict.fromkeys(scene.shapes), key=lambda shape: not len(shape.coats))
    roots = _starts((shape, len(shape.nodes)) for shape in shapes) | {BOX: tables.BOX}
    first_faces = _starts((shape, len(shape.corners)) for shape in shapes)
    mesh_nodes = np.concatenate([shape.nodes for shape in shapes])
    for shape in shapes:
        children = mesh_nodes[roots[shape] :][: len(shape.nodes), CHILDREN]
        children += np.where(children < 0, -(first_faces[shape] // 8), roots[shape])

    first_materials = _starts((each, len(each)) for each in scene.materials)
    materials = [material for each in first_materials for material in each]
    textures = [GRIME, *(material.texture for material in materials)]
    first_texels = _starts((texture, len(texture.texels)) for texture in textures)
    finishes = np.array([(first_texels[each.texture], *each[2:]) for each in materials], _FINISH)
    palettes = np.zeros((len(materials), 4, 4), np.float32)
    palettes[..., :3] = [(each.palette + each.palette[:1] * 3)[:4] for each in materials]
    palettes[:, 1:] -= palettes[:, :1]

    # A part's axes are at right angles, so the inverse is the transpose over the squared sizes.
    sizes = np.linalg.norm(linear, axis=1)
    parts = np.zeros((len(rows), 4, 4), np.float32)
    parts[:, :3, :3] = inverse_columns = linear / sizes[:, None] ** 2
    parts[:, 3, :3] = -np.einsum("nij,ni->nj", inverse_columns, offset)
    parts[..., 3] = [
        _facts(shape, roots[shape], each, first_materials[each])
        for shape, each in zip(scene.shapes, scene.materials, strict=True)
    ]

    geometry = Geometry(
        nodes,
        parts,
        mesh_nodes,
        np.concatenate([shape.triangles for shape in shapes]),
        np.concatenate([shape.coats for shape in shapes]),
        np.where(finishes["cut_out"], finishes["texture"], -1),
        np.concatenate([texture.texels for texture in first_texels]),
    )
    corners = np.concatenate([shape.corners for shape in shapes])
    sizes = np.pad(sizes, ((0, 0), (0, 1))).astype(np.float32)
    return Assembly(
        geometry,
        Surfaces(corners, sizes, palettes, finishes),
        np.append(rows[:, 1], Label.SKY).astype(np.uint8),
        np.append(rows[:, 2], 0).astype(np.uint16),
        np.dstack([linear, offset]),
        scene.shapes,
        first_faces,
    )


def _starts[Item: Hashable](lengths: Iterable[tuple[Item, int]]) -> dict[Item, int]:
    """Where each different item starts, when they are laid end to end."""
    starts: dict[Item, int] = {}
    end = 0
    for item, length in dict(lengths).items():
        starts[item], end = end, end + length
    return starts


def _facts(
    shape: Shape, root: int, materials: tuple[Material, ...], first_material: int
) -> tuple[int, bool, int, int]:
    """A part's `SHAPE`, `CASTS_SHADOW`, `MATERIAL` and `COATING`."""
    casts_shadow = not all(each.glow or each.daylit or each.clear for each in materials)
    coating = tables.PLAIN
    if len(shape.coats):
        coating = tables.CUT_OUT if any(each.cut_out for each in materials) else tables.COATED
    return root, casts_shadow, first_material, coating
