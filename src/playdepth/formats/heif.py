"""The boxes of a HEIF file (ISO/IEC 23008-12) that libheif's Python binding does not give.

They say where the coded pictures lie, which two are a stereo pair, and where its cameras stood.
"""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from playdepth.geometry.arrays import Matrix

_APPLE_EXTRINSICS = bytes.fromhex("4363e9145b7d4aab97aebea69803b434")
"""The `uuid` under which Apple wrote `cmex` before the standard had it."""
_FULL_BOX = 4
"""Bytes of version and flags."""


class Box(NamedTuple):
    kind: bytes
    start: int
    """Of its contents, in the file."""
    end: int


class SpatialPhoto(NamedTuple):
    left: bytes
    """The file again, with the left view as its primary picture."""
    right: bytes
    baseline: float
    """Metres, or 0 where the file places no cameras."""


def read_spatial_photo(data: bytes) -> SpatialPhoto | None:
    """None if the file has no stereo pair."""
    meta = _meta(data)
    group = _child(data, _child(data, meta, b"grpl"), b"ster")
    if group.start == group.end:
        return None
    left, right = struct.unpack_from(">II", data, group.start + 12)  # after its id and its count
    primary, properties = _child(data, meta, b"pitm"), _child(data, meta, b"iprp")
    at = primary.start + _FULL_BOX
    files = (
        data[:at] + item.to_bytes(primary.end - at) + data[primary.end :] for item in (left, right)
    )
    offset = _position(data, properties, right) - _position(data, properties, left)
    return SpatialPhoto(next(files), next(files), float(np.linalg.norm(offset)))


def coded_pictures(data: bytes, codec: bytes) -> list[bytes]:
    """The data of every picture or tile whose item type is `codec`."""
    meta = _meta(data)
    if (info := _child(data, meta, b"iinf")).start == info.end:
        return []
    entries = info._replace(start=info.start + _FULL_BOX + (4 if data[info.start] else 2))
    items = set()
    for _, at, _ in _children(data, entries):
        id_end = at + _FULL_BOX + (2 if data[at] == 2 else 4)
        if data.startswith(codec, id_end + 2):  # after its protection index
            items.add(int.from_bytes(data[at + _FULL_BOX : id_end]))
    extents = _extents(data, _child(data, meta, b"iloc"))
    return [data[start:end] for item, start, end in extents if item in items]


def _extents(data: bytes, locations: Box) -> Iterator[tuple[int, int, int]]:
    """Each item with a start and an end in the file. `iloc` gives its own fields' widths."""
    fields = io.BytesIO(data[locations.start : locations.end])

    def read(size: int) -> int:
        if len(field := fields.read(size)) < size:
            raise EOFError
        return int.from_bytes(field)

    version = read(_FULL_BOX) >> 24
    (offset_size, length_size), (base_size, index_size) = divmod(read(1), 16), divmod(read(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(read(id_size)):
        item, method, reference = read(id_size), read(2 if version else 0), read(2)
        base = read(base_size)
        for _ in range(read(2)):
            read(index_size if version else 0)
            start, length = base + read(offset_size), read(length_size)
            if not method and not reference:  # else it lies in another box or file
                yield item, start, start + length


def _position(data: bytes, properties: Box, item: int) -> Matrix:
    """A camera's place in metres. The flags say which coordinates are stored, in micrometres."""
    position = np.zeros(3)
    for kind, at, _ in _properties_of(data, properties, item):
        if kind == b"uuid" and data.startswith(_APPLE_EXTRINSICS, at):
            kind, at = b"cmex", at + len(_APPLE_EXTRINSICS)
        if kind == b"cmex":
            axes = [axis for axis in range(3) if data[at + 3] >> axis & 1]
            position[axes] = struct.unpack_from(f">{len(axes)}i", data, at + _FULL_BOX)
    return position / 1e6


def _properties_of(data: bytes, properties: Box, item: int) -> list[Box]:
    """`ipco` lists all properties, and `ipma` gives each item's by their place in it, from 1."""
    boxes = list(_children(data, _child(data, properties, b"ipco")))
    _, at, end = _child(data, properties, b"ipma")
    id_size, index_size = 4 if data[at] else 2, 2 if data[at + 3] & 1 else 1
    essential = 1 << (8 * index_size - 1)  # the top bit is no part of an index
    at += _FULL_BOX + 4
    while at < end:
        owner, count = int.from_bytes(data[at : at + id_size]), data[at + id_size]
        first = at + id_size + 1
        at = first + count * index_size
        if owner == item:
            places = range(first, at, index_size)
            indices = [int.from_bytes(data[i : i + index_size]) % essential for i in places]
            return [boxes[index - 1] for index in indices if index]
    return []


def _meta(data: bytes) -> Box:
    meta = _child(data, Box(b"", 0, len(data)), b"meta")
    return meta._replace(start=meta.start + _FULL_BOX)


def _child(data: bytes, parent: Box, kind: bytes) -> Box:
    """An empty box if there is none."""
    return next((box for box in _children(data, parent) if box.kind == kind), Box(kind, 0, 0))


def _children(data: bytes, parent: Box) -> Iterator[Box]:
    at = parent.start
    while at + 8 <= parent.end:
        (size, kind), header = struct.unpack_from(">I4s", data, at), 8
        if size == 1:
            (size,), header = struct.unpack_from(">Q", data, at + 8), 16
        end = at + size if size >= header else parent.end  # a size of 0 means "the rest"
        yield Box(kind, at + header, end)
        at = end
