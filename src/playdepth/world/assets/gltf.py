"""What trimesh would miss in a glTF file, or should not be asked to read."""

import json
import math
import re
import struct
from typing import Any

import numpy as np

from playdepth.world.assets.asset import MAX_TRIANGLES, UnusableError

_COMPRESSIONS = re.compile("draco|meshopt|basisu|quantization")


def prepare_gltf(data: bytes) -> tuple[bytes, dict[str, np.ndarray]]:
    """The file in the terms that trimesh reads, and by material's name, a 2x3 for its (u, v, 1)."""
    binary = data.startswith(b"glTF")
    end = 20 + struct.unpack_from("<I", data, 12)[0] if binary else len(data)
    header = json.loads(data[20 * binary : end])
    for extension in filter(_COMPRESSIONS.search, header.get("extensionsRequired", ())):
        raise UnusableError(f"needs {extension}; export it without compression")
    # An accessor needs no data behind it, so a small file could ask for any amount of memory.
    if sum(abs(each["count"]) for each in header.get("accessors", ())) > 40 * MAX_TRIANGLES:
        raise UnusableError(f"is too large: the limit is {MAX_TRIANGLES:,} triangles")

    transforms, uv_sets = {}, {}
    for number, material in enumerate(header.get("materials", ())):
        material["name"] = str(number)
        texture = _colour_texture(material)
        transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
        transforms[str(number)] = _uv_matrix(transform)
        uv_sets[number] = transform.get("texCoord", texture.get("texCoord", 0))
    for primitive in (each for mesh in header.get("meshes", ()) for each in mesh["primitives"]):
        attributes = primitive["attributes"]
        if (wanted := f"TEXCOORD_{uv_sets.get(primitive.get('material'))}") in attributes:
            attributes["TEXCOORD_0"] = attributes[wanted]

    text = json.dumps(header).encode()
    if binary:
        text += b" " * (-len(text) % 4)
        lengths = struct.pack("<2I", 20 + len(text) + len(data) - end, len(text))
        text = data[:8] + lengths + b"JSON" + text + data[end:]
    return text, transforms


def _colour_texture(material: dict[str, Any]) -> dict[str, Any]:
    """Also turns a specular-glossiness material into a plain one of its diffuse colour."""
    if older := material.get("extensions", {}).pop("KHR_materials_pbrSpecularGlossiness", None):
        material["pbrMetallicRoughness"] = {
            "baseColorFactor": older.get("diffuseFactor", [1, 1, 1, 1]),
            "baseColorTexture": older.get("diffuseTexture", {}),
            "roughnessFactor": 1 - older.get("glossinessFactor", 1),
        }
    return material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})


def _uv_matrix(transform: dict[str, Any]) -> np.ndarray:
    """KHR_texture_transform has v down, and trimesh turns it up."""
    (right, down), (wide, high) = transform.get("offset", (0, 0)), transform.get("scale", (1, 1))
    cos, sin = math.cos(angle := transform.get("rotation", 0)), math.sin(angle)
    matrix = np.array([[cos * wide, sin * high, right], [-sin * wide, cos * high, down], [0, 0, 1]])
    flip = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])
    return (flip @ matrix @ flip)[:2]
