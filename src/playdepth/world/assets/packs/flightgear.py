"""FlightGear's houses, barns and offices: AC3D files, in metres."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import PIL.Image

from playdepth.world.assets.asset import Asset, Piece

_LICENCE = "GPL-2.0-or-later"
_FOLDERS = ("Residential", "Agriculture", "Commercial", "Buildings")
# Whole districts with their ground, bare blocks, towers of any height, and a van.
_LEFT_OUT: tuple[str, ...] = (
    "*-ba.ac",
    "*-farm.ac",
    "ground*",
    "Brasilia*",
    "Office*",
    "Retail*",
    "Detached*",
)
_LEFT_OUT += ("generic_*", "Helgo*")
# Their textures are grey with alpha, in a format in which Pillow cannot read that.
_LEFT_OUT += ("cube-apartment.ac", "Buildings/*-stable.ac", "Buildings/medium-glass*")


def find(folder: Path) -> list[Asset]:
    assets = []
    for path in (path for name in _FOLDERS for path in sorted((folder / name).glob("*.ac"))):
        if not any(map(path.match, _LEFT_OUT)):
            name, read = f"{path.parent.name}/{path.name}", partial(read_ac3d, path)
            length = path.stat().st_size
            asset = Asset(name, "building", read, f"{name} {length}", length, _LICENCE)
            assets.append(replace(asset, finest=512, metric=True))
    return assets


def read_ac3d(path: Path) -> list[Piece]:
    lines = iter(path.read_text(encoding="latin-1").splitlines())
    tints: list[tuple[float, ...]] = []
    image = cache(lambda name: PIL.Image.open(path.parent / name))

    def read_object(placement: np.ndarray) -> list[Piece]:
        """From after an OBJECT line to the end of its children."""
        local, vertices, texture = np.eye(4), np.empty((0, 3)), ""
        repeat, offset = np.ones(2), np.zeros(2)
        corners: dict[int, list[np.ndarray]] = defaultdict(list)
        for line in lines:
            match line.split():
                case ["MATERIAL", *_]:
                    tints.append(tuple(map(float, shlex.split(line)[3:6])))
                case ["data", length] if int(length):
                    next(lines)
                case ["texture", *_]:
                    texture = Path(shlex.split(line)[1]).name
                case ["texrep", *numbers]:
                    repeat = np.array(numbers, float)
                case ["texoff", *numbers]:
                    offset = np.array(numbers, float)
                case ["loc", *numbers]:
                    local[:3, 3] = numbers
                case ["rot", *numbers]:
                    local[:3, :3] = np.array(numbers, float).reshape(3, 3).T
                case ["numvert", count]:
                    vertices = _rows(lines, int(count))
                case ["SURF", flags]:
                    is_polygon, material = int(flags, 16) & 0xF == 0, 0
                case ["mat", number]:
                    material = int(number)
                case ["refs", count]:
                    rim = _rows(lines, int(count))
                    fan = range(1, len(rim) - 1) if is_polygon else ()
                    corners[material] += [rim[[0, each, each + 1]] for each in fan]
                case ["kids", count]:
                    break
        placement = placement @ local
        vertices = vertices @ placement[:3, :3].T + placement[:3, 3]
        vertices[:, 1] = np.maximum(vertices[:, 1], 0)  # foundations reach far under the ground
        pieces = []
        for material, triangles in corners.items():
            rows = np.reshape(triangles, (-1, 3, 3))
            points, uvs = vertices[rows[..., 0].astype(int)], rows[..., 1:] * repeat + offset
            skin = image(texture) if texture else None
            pieces.append(Piece(points, uvs=uvs, image=skin, tint=tints[material], cutoff=0.5))
        return pieces + [piece for _ in range(int(count)) for piece in read_object(placement)]

    return read_object(np.eye(4))


def _rows(lines: Iterator[str], count: int) -> np.ndarray:
    return np.array([next(lines).split()[:3] for _ in range(count)], float).reshape(-1, 3)
