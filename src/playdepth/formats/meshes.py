"""Point clouds and meshes as binary PLY and glTF files."""

import json
import math
import struct
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from playdepth.formats.images import encode_image, shrunk
from playdepth.geometry.arrays import Map
from playdepth.geometry.camera import Camera
from playdepth.geometry.surface import Mesh, PointCloud
from playdepth.runtime.atomic import replacing
from playdepth.runtime.kernels import kernel

MAX_TEXTURE_SIDE = 4096
_CACHED_ROWS = 2**15

Corner = tuple[float, float, float]

# Numbers from the glTF 2.0 specification.
_COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_POINTS, _TRIANGLES = 0, 4
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_CLAMP_TO_EDGE = 33071
_UNLIT = "KHR_materials_unlit"


def write_ply(path: Path, shape: PointCloud | Mesh) -> None:
    """In the camera's axes, with a colour for each vertex and the notes as comments."""
    cloud = shape.vertices if isinstance(shape, Mesh) else shape
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment axes: x right, y down, z forward; depth kind: {cloud.kind}",
        *(f"comment {note}" for note in cloud.notes),
        f"element vertex {len(cloud)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
    ]
    elements = [_records(cloud.points.astype("<f4", copy=False), cloud.colors)]
    if isinstance(shape, Mesh):
        count = len(shape.triangles)
        header += [f"element face {count}", "property list uchar int vertex_indices"]
        corners = np.full((count, 1), 3, np.uint8)
        elements.append(_records(corners, shape.triangles.astype("<u4", copy=False)))
    with replacing(path) as draft, draft.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode("ascii", "replace"))
        file.writelines(chain(*elements))


def write_glb(path: Path, shape: PointCloud | Mesh | Mapping[str, Mesh]) -> None:
    """With Y up, and the photo's camera at the origin, looking along -Z.

    A mesh carries its image as a texture. Named meshes become objects of those names.
    """
    name = "points" if isinstance(shape, PointCloud) else "surface"
    parts = shape if isinstance(shape, Mapping) else {name: shape}
    clouds = [part.vertices if isinstance(part, Mesh) else part for part in parts.values()]
    scene = _Gltf()
    scene.document["asset"]["extras"] = {"kind": clouds[0].kind, "notes": clouds[0].notes}
    for (name, part), cloud in zip(parts.items(), clouds, strict=True):
        if len(cloud):  # glTF allows no empty mesh
            mesh = scene.append("meshes", name=name, primitives=[_primitive(scene, part, cloud)])
            scene.add_node(name=name, mesh=mesh)
    camera = clouds[0].camera
    if scene.boxes and camera is not None and camera.lens == "pinhole":
        scene.add_node(
            name="camera", camera=scene.append("cameras", **_camera(camera, scene.boxes))
        )
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(scene.glb_pieces())


def _primitive(scene: _Gltf, shape: PointCloud | Mesh, cloud: PointCloud) -> dict[str, Any]:
    points, low, high = _y_up(cloud.points)
    scene.boxes.append((low, high))
    attributes = {"POSITION": scene.add_array(points, min=low, max=high)}
    primitive: dict[str, Any] = {"attributes": attributes, "mode": _POINTS}
    surface: dict[str, Any] = {"metallicFactor": 0}
    if isinstance(shape, Mesh):
        height, width = shape.texture.shape[:2]
        rows, columns = np.divmod(cloud.pixels, width)
        uv = np.column_stack([(columns + 0.5) / width, (rows + 0.5) / height])
        attributes["TEXCOORD_0"] = scene.add_array(uv.astype(np.float32))
        attributes["NORMAL"] = scene.add_array(_y_up(shape.normals())[0])
        primitive |= {"mode": _TRIANGLES, "indices": scene.add_array(shape.triangles.ravel())}
        jpeg = encode_image(shrunk(shape.texture, MAX_TEXTURE_SIDE), ".jpg")
        surface["baseColorTexture"] = {"index": scene.add_texture(jpeg)}
    else:
        attributes["COLOR_0"] = scene.add_array(_linear_rgba(cloud.colors), normalized=True)
    scene.document["extensionsUsed"] = [_UNLIT]  # the photo already holds the scene's light
    material = scene.append(
        "materials", pbrMetallicRoughness=surface, doubleSided=True, extensions={_UNLIT: {}}
    )
    return primitive | {"material": material}


def _camera(camera: Camera, boxes: list[tuple[Corner, Corner]]) -> dict[str, Any]:
    """glTF's cameras are centred, so the exact intrinsics go in the extras."""
    across, down = camera.width / 2 / camera.fx, camera.height / 2 / camera.fy
    depths = [-corner[2] for box in boxes for corner in box]
    perspective = {
        "yfov": 2 * math.atan(down),
        "aspectRatio": across / down,
        "znear": min(depths) / 10,
        "zfar": max(depths) * 10,
    }
    exact = {
        key: float(getattr(camera, key)) for key in ("fx", "fy", "cx", "cy", "width", "height")
    }
    return {"type": "perspective", "perspective": perspective, "extras": exact}


class _Gltf:
    """A glTF document and its one binary buffer."""

    def __init__(self) -> None:
        self.document: dict[str, Any] = {
            "asset": {"version": "2.0", "generator": "playdepth"},
            "scene": 0,
            "scenes": [{}],
        }
        self.boxes: list[tuple[Corner, Corner]] = []
        """The lowest and the highest corner of each shape."""
        self._buffer: list[bytes | memoryview] = []

    def add_node(self, **node: Any) -> None:
        self.document["scenes"][0].setdefault("nodes", []).append(self.append("nodes", **node))

    def add_array(self, array: np.ndarray, **fields: Any) -> int:
        """Add (N,) indices or an (N, C) attribute, and return its accessor's number."""
        indices = array.ndim == 1
        view = self._add_view(
            array.ravel().view(np.uint8).data, target=_INDEX_BUFFER if indices else _VERTEX_BUFFER
        )
        return self.append(
            "accessors",
            bufferView=view,
            componentType=_COMPONENT_TYPES[array.dtype.name],
            count=len(array),
            type="SCALAR" if indices else f"VEC{array.shape[1]}",
            **fields,
        )

    def add_texture(self, jpeg: bytes) -> int:
        image = self.append("images", bufferView=self._add_view(jpeg), mimeType="image/jpeg")
        sampler = self.append("samplers", wrapS=_CLAMP_TO_EDGE, wrapT=_CLAMP_TO_EDGE)
        return self.append("textures", source=image, sampler=sampler)

    def glb_pieces(self) -> list[bytes | memoryview]:
        size = sum(map(len, self._buffer))
        buffers = {"buffers": [{"byteLength": size}]} if size else {}
        text = json.dumps(self.document | buffers).encode()
        text += b" " * (-len(text) % 4)
        pieces: list[bytes | memoryview] = [struct.pack("<I4s", len(text), b"JSON"), text]
        if size:
            pieces += [struct.pack("<I4s", size, b"BIN\0"), *self._buffer]
        return [struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, pieces))), *pieces]

    def _add_view(self, data: bytes | memoryview, **fields: int) -> int:
        offset = sum(map(len, self._buffer))
        self._buffer += [data, bytes(-len(data) % 4)]
        return self.append(
            "bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields
        )

    def append(self, table: str, **entry: Any) -> int:
        self.document.setdefault(table, []).append(entry)
        return len(self.document[table]) - 1


def _records(first: np.ndarray, second: np.ndarray) -> Iterator[memoryview]:
    """A row of each table in turn, in pieces that stay in the processor's cache."""
    layout = [(name, t.dtype, t.shape[1:]) for name, t in (("first", first), ("second", second))]
    for start in range(0, len(first), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        records = np.empty(len(first[rows]), layout)
        _interleave(first[rows], second[rows], records)
        yield records.view(np.uint8).data


@kernel
def _interleave(first: np.ndarray, second: np.ndarray, records: np.ndarray) -> None:
    for row, record in enumerate(records):
        for column in range(len(record.first)):
            record.first[column] = first[row, column]
        for column in range(len(record.second)):
            record.second[column] = second[row, column]


@kernel(fastmath={"nnan", "nsz"})
def _y_up(points: Map) -> tuple[Map, Corner, Corner]:
    """The points in glTF's axes, and the corners of the box that holds them."""
    turned = np.empty(points.shape, np.float32)
    low = high = points[0, 0], -points[0, 1], -points[0, 2]
    for row in range(len(points)):
        x, y, z = points[row, 0], -points[row, 1], -points[row, 2]
        turned[row, 0], turned[row, 1], turned[row, 2] = x, y, z
        low = min(low[0], x), min(low[1], y), min(low[2], z)
        high = max(high[0], x), max(high[1], y), max(high[2], z)
    return turned, low, high


def _linear_rgba(colors: np.ndarray) -> np.ndarray:
    """glTF's vertex colours are linear light, where an image's are sRGB."""
    level = np.arange(256) / 255
    linear = np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    rgba = cv2.cvtColor(colors[None], cv2.COLOR_RGB2RGBA)
    return cv2.LUT(rgba, np.rint(linear * 65535).astype(np.uint16))[0]
