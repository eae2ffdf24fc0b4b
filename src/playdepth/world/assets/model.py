"""A model that is ready to draw, and the cache on disk that spares workers from parsing it."""

import hashlib
import json
import math
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image

from playdepth.runtime.atomic import replacing
from playdepth.runtime.cache import cache_folder
from playdepth.runtime.errors import PlaydepthError
from playdepth.world.assets.asset import MAX_TRIANGLES, Asset, Piece, UnusableError
from playdepth.world.materials import Material, image_palette
from playdepth.world.render.tables import UV
from playdepth.world.shapes.bank import Shape, coat
from playdepth.world.shapes.mesh import Mesh, creased_normals, normalised, wound_outward
from playdepth.world.textures.bank import BLANK, NEUTRAL, Texture

_LAYOUT = 1
"""Raise it when reading or baking changes, so that older cache files are passed over."""
_MAX_TEXELS = 6 << 20
_LARGEST_IMAGE = 8192
# Pillow can open more, such as EPS, which runs another program. None is an image made here.
_FORMATS = (None, "PNG", "JPEG", "MPO", "WEBP", "TGA", "BMP", "TIFF", "GIF", "PPM", "DDS", "SGI")


@dataclass(frozen=True, eq=False)
class Model:
    shape: Shape
    """Its longest side is 1, and the middle of its base is the origin."""
    materials: tuple[Material, ...]
    longest: float
    """What that side was in the file."""

    @property
    def bytes(self) -> int:
        arrays = [getattr(self.shape, each.name) for each in fields(Shape)]
        arrays += [texture.texels for texture in {each.texture for each in self.materials}]
        return sum(array.nbytes for array in arrays)


def load_model(asset: Asset) -> Model:
    """Raises `UnusableError` if the file is broken, empty or too large."""
    name = hashlib.sha256(f"{_LAYOUT} {asset.finest} {asset.stamp}".encode()).hexdigest()[:32]
    path = cache_folder("models") / f"{name}.npy"
    with suppress(OSError, ValueError, EOFError):
        return _restore(path)
    try:
        with np.errstate(all="ignore"):
            model = _bake(asset.read(), asset.finest)
    except UnusableError, PlaydepthError:
        raise
    except Exception as error:  # a damaged file makes loaders raise errors of every kind
        raise UnusableError(f"is damaged ({type(error).__name__}: {error!s:.80})") from error
    _store(path, model)
    return model


def _bake(pieces: list[Piece], finest: int) -> Model:
    pieces = [piece for piece in pieces if len(piece.points)]
    if (count := sum(len(piece.points) for piece in pieces)) > MAX_TRIANGLES:
        raise UnusableError(f"has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}")
    if not count:
        raise UnusableError("has no triangles")
    points = np.concatenate([piece.points for piece in pieces], dtype=float)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    if not np.isfinite(high - low).all():
        raise UnusableError("has vertices that are not finite")
    longest = float((high - low).max())
    points = (points - (low + high) / 2 + (0, (high - low)[1] / 2, 0)) / longest
    has_area = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]).any(axis=1)
    if not longest or not has_area.any():
        raise UnusableError("has no surface")

    pieces = [_with_colours_as_image(piece) for piece in pieces]
    images = {id(piece.image): piece.image for piece in pieces if piece.image}
    for image in images.values():
        if image.format not in _FORMATS or image.width * image.height > _LARGEST_IMAGE**2:
            raise UnusableError(
                f"has a {image.width}x{image.height} {image.format} texture; use PNG or JPEG, "
                f"of up to {_LARGEST_IMAGE} pixels a side"
            )
    while (
        finest > 2
        and sum(side_for(*image.size, finest) ** 2 for image in images.values()) > _MAX_TEXELS
    ):
        finest //= 2
    textures: dict[tuple[int, float], Texture] = {}
    numbers: dict[Material, int] = {}
    slots = [
        numbers.setdefault(_material(piece, textures, finest), len(numbers)) for piece in pieces
    ]
    # Each corner's normal, shade, u and v.
    corners = np.concatenate([_corners(piece) for piece in pieces])
    mesh = wound_outward(Mesh(points[has_area], corners[has_area]))
    slot_of_triangle = np.repeat(slots, [len(piece.points) for piece in pieces])[has_area]
    coats = coat(mesh.normals[..., 4:], slot_of_triangle)
    return Model(Shape.of(Mesh(mesh.points, mesh.normals[..., :4]), coats), (*numbers,), longest)


def _corners(piece: Piece) -> np.ndarray:
    corners = np.ones((len(piece.points), 3, 6))
    normals = piece.normals
    if normals is None or not (np.linalg.norm(normals, axis=2) > 1e-6).all():
        normals = creased_normals(piece.points)
    corners[..., :3] = normalised(normals)
    if piece.uvs is not None:
        corners[..., 4:] = piece.uvs * (1, -1) + (0, 1)
    return np.nan_to_num(corners, posinf=0, neginf=0)


def _with_colours_as_image(piece: Piece) -> Piece:
    """Each triangle gets a block of 2x2 texels, across which its corners' colours blend."""
    if piece.image or piece.colours is None:
        return piece
    count = len(piece.colours)
    blocks = 1 << math.ceil(math.log2(count) / 2)
    texels = np.empty((blocks**2, 4, 3))
    texels[:] = piece.colours.mean(axis=(0, 1))
    texels[:count, :3] = piece.colours
    texels[:count, 3] = piece.colours[:, 1] + piece.colours[:, 2] - piece.colours[:, 0]
    texels = texels.reshape(blocks, blocks, 2, 2, 3).swapaxes(1, 2).reshape(2 * blocks, -1, 3)
    row, column = np.divmod(np.arange(count), blocks)
    uvs = np.dstack([2 * column[:, None] + (0.5, 1.5, 0.5), 2 * row[:, None] + (0.5, 0.5, 1.5)])
    image = PIL.Image.fromarray(np.rint(255 * texels.clip(0, 1)).astype(np.uint8))
    return replace(piece, image=image, uvs=uvs / (2 * blocks) * (1, -1) + (0, 1), cutoff=0)


def _material(piece: Piece, textures: dict[tuple[int, float], Texture], finest: int) -> Material:
    finish: dict[str, Any] = piece.finish
    if piece.image is None or piece.uvs is None:
        red, green, blue = (0.04 + 0.89 * float(each) for each in piece.tint)
        return Material(((red, green, blue),), **finish)
    if (key := (id(piece.image), piece.cutoff)) not in textures:
        textures[key] = _texture(piece.image, piece.cutoff, finest)
    texture = textures[key]
    cut_out = bool((texture.texels[1:, 3] != NEUTRAL).any())
    return Material(image_palette(piece.tint), texture, mapping=UV, cut_out=cut_out, **finish)


def side_for(width: int, height: int, finest: int) -> int:
    """The power of two that is nearest to an image's size."""
    return max(min(1 << round(math.log2(width * height) / 2), finest), 2)


def _texture(image: PIL.Image.Image, cutoff: float, finest: int) -> Texture:
    side = side_for(*image.size, finest)
    if image.mode.startswith("I;16"):  # Pillow would clip it
        image = PIL.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    rgba = cv2.resize(np.array(image.convert("RGBA")), (side, side), interpolation=cv2.INTER_AREA)
    solid = rgba[..., 3] >= 255 * cutoff
    if solid.all():
        rgba[..., 3] = NEUTRAL
        return Texture.of(rgba)
    # Whatever colour the holes hold would bleed into the coarser levels.
    rgba[rgba[..., 3] == 0, :3] = cv2.mean(rgba, solid.view(np.uint8))[:3]
    rgba[..., 3] = np.rint(np.interp(rgba[..., 3], (0, 255 * cutoff, 255.01), (0, 127.5, 255)))
    return Texture.of(rgba)


def _store(path: Path, model: Model) -> None:
    """NumPy arrays, one after another: JSON's bytes, the shape's, and then the textures."""
    textures = list(dict.fromkeys([BLANK, *(each.texture for each in model.materials)]))
    materials = [
        each._asdict() | {"texture": textures.index(each.texture)} for each in model.materials
    ]
    facts = json.dumps([model.longest, len(textures), materials]).encode()
    arrays = [getattr(model.shape, each.name) for each in fields(Shape)]
    with replacing(path) as draft, draft.open("wb") as file:
        for array in np.frombuffer(facts, np.uint8), *arrays, *(each.texels for each in textures):
            np.save(file, array)


def _restore(path: Path) -> Model:
    with path.open("rb") as file:
        longest, texture_count, stored = json.loads(np.load(file).tobytes())
        shape = Shape(*(np.load(file) for _ in fields(Shape)))
        textures = [Texture(np.load(file)) for _ in range(texture_count)]
    for each in stored:
        each.update(texture=textures[each["texture"]], palette=tuple(map(tuple, each["palette"])))
    return Model(shape, tuple(Material(**each) for each in stored), longest)
