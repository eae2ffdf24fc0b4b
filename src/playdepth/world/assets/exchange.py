"""glTF, OBJ and COLLADA files, through trimesh."""

import io
import logging
import math
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from playdepth.runtime.errors import needs_extra
from playdepth.world.assets.asset import MAX_TRIANGLES, Piece, UnusableError
from playdepth.world.assets.gltf import prepare_gltf

SUFFIXES = (".gltf", ".glb", ".obj", ".dae")
Z_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""Turns a model whose up is z into one whose up is y."""
_GAMMA = 2.2
_MAP_OPTIONS = re.compile(rb"(?im)^(\s*map_Kd)(?:\s+-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+)+")


class _Neighbours:
    """What trimesh calls a resolver: its only way to other files."""

    def __init__(self, fetch: Callable[[str], bytes]) -> None:
        self._fetch = fetch
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        name = name.strip().strip('"').replace("\\", "/")
        # Exporters often write the path that a file had on the artist's machine.
        for candidate in name, unquote(name), PurePosixPath(unquote(name)).name:
            try:
                data = self._fetch(candidate)
            except OSError, KeyError, ValueError:
                continue
            # trimesh takes options, such as a scale, for a part of the file's name.
            return _MAP_OPTIONS.sub(rb"\1", data) if name.lower().endswith(".mtl") else data
        self.missing.append(name)
        raise FileNotFoundError(name)

    __getitem__ = get


def read_exchange(
    data: bytes, suffix: str, fetch: Callable[[str], bytes]
) -> tuple[list[Piece], list[str]]:
    """The pieces of a model, and the textures that it names and `fetch` cannot give."""
    with needs_extra("assets"):
        import trimesh

        if suffix == ".dae":
            import collada  # noqa: F401
    logging.getLogger("trimesh").setLevel(logging.ERROR)
    neighbours: Any = _Neighbours(fetch)
    to_metres = np.eye(3)
    uv_transforms: dict[str, np.ndarray] = {}
    if suffix == ".dae":
        to_metres = _collada_axes(data)
    elif suffix == ".obj":
        _refuse_above_limit(data.count(b"\nf "))
    else:
        data, uv_transforms = prepare_gltf(data)
    try:
        scene = trimesh.load_scene(io.BytesIO(data), suffix[1:], neighbours, process=False)
    except FileNotFoundError as error:
        raise UnusableError(f"needs {error!s:.80}, which is not in its folder") from error
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    meshes = [(matrix, scene.geometry[name]) for matrix, name in placed]
    meshes = [(matrix, mesh) for matrix, mesh in meshes if isinstance(mesh, trimesh.Trimesh)]
    _refuse_above_limit(sum(len(mesh.faces) for _, mesh in meshes))
    pieces = [
        _piece(mesh, to_metres @ matrix[:3], suffix, uv_transforms) for matrix, mesh in meshes
    ]
    return pieces, neighbours.missing


def _refuse_above_limit(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise UnusableError(f"has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}")


def _collada_axes(data: bytes) -> np.ndarray:
    """trimesh applies neither a COLLADA file's unit nor its up axis."""
    unit = re.search(rb"<unit\b[^>]*\bmeter=[\"']([^\"']+)", data)
    up = re.search(rb"<up_axis>\s*([XYZ])_UP", data)
    x_up = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    turn = {b"X": x_up, b"Z": Z_UP}.get(up[1] if up else b"Y", np.eye(3))
    # 3ds Max writes the unit with the decimal mark of the artist's language.
    return turn * (float(unit[1].replace(b",", b".")) if unit else 1)


def _piece(
    mesh: Any, matrix: np.ndarray, suffix: str, uv_transforms: dict[str, np.ndarray]
) -> Piece:
    faces, visual, linear = np.asarray(mesh.faces), mesh.visual, matrix[:, :3]
    points = (mesh.vertices @ linear.T + matrix[:, 3])[faces]
    # Asked for normals that the file lacks, trimesh would round off every corner.
    given = mesh._cache.cache.get("vertex_normals")
    normals = None if given is None else (given @ np.linalg.pinv(linear))[faces]
    gamma = 1 / _GAMMA if suffix in (".gltf", ".glb") else 1.0  # glTF's factors are linear
    colours = visual.vertex_colors if visual.kind == "vertex" else None
    if visual.kind == "texture":
        colours = visual.vertex_attributes.get("color")
    if colours is not None:
        white = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
        colours = (np.asarray(colours)[faces, :3] / white) ** gamma
    if visual.kind != "texture":
        tint = (0.75 if colours is None else 1.0,) * 3
        return Piece(points, normals, colours=colours, tint=tint)
    uvs = None if visual.uv is None else np.asarray(visual.uv)[faces, :2]
    if uvs is not None and (transform := uv_transforms.get(visual.material.name)) is not None:
        uvs = uvs @ transform[:, :2].T + transform[:, 2]
    look = _obj_look(visual.material) if suffix == ".obj" else _pbr_look(visual.material, gamma)
    return Piece(points, normals, uvs, colours, **look)


def _obj_look(material: Any) -> dict[str, Any]:
    stated = material.kwargs
    finish = {"gloss": 0.05, "shine": min(max(float(material.glossiness or 30), 8), 200)}
    if (opacity := float(stated.get("d", [1])[-1])) < 0.9:
        finish |= _glassy(opacity)
    # For a mesh that has UVs and no material, trimesh makes up a grey image.
    if material.image is not None and "file_path" in material.image.info:
        return {"image": material.image, "cutoff": 0.5, "finish": finish}
    return {"tint": tuple(material.diffuse[:3] / 255), "finish": finish}


def _pbr_look(material: Any, gamma: float) -> dict[str, Any]:
    factor = np.ones(4) if material.baseColorFactor is None else material.baseColorFactor / 255
    image, mode = material.baseColorTexture, material.alphaMode
    roughness = 1.0 if material.roughnessFactor is None else material.roughnessFactor
    finish = {"gloss": 0.09 - 0.07 * roughness, "shine": 2 / max(roughness, 0.3) ** 4 + 8}
    if material.metallicFactor and material.metallicRoughnessTexture is None:
        finish |= {"metal": 0.8 * material.metallicFactor, "gloss": 0.6 * material.metallicFactor}
    cutoff = 0.0
    if gamma == 1 or mode == "BLEND":  # COLLADA has no modes
        cutoff = 0.5
    elif mode == "MASK":
        cutoff = (0.5 if material.alphaCutoff is None else material.alphaCutoff) / factor[3]
    if mode == "BLEND" and factor[3] < 0.9:
        finish |= _glassy(factor[3])
    tint = tuple(math.pow(each, gamma) for each in factor[:3])
    return {"image": image, "tint": tint, "cutoff": min(cutoff, 1), "finish": finish}


def _glassy(opacity: float) -> dict[str, float]:
    """Never so clear that nothing shows where the depth is."""
    return {"clear": min(1 - opacity, 0.6), "gloss": 0.09, "shine": 300}
