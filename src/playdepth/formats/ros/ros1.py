"""ROS 1 bags, of format 2.0 (wiki.ros.org/Bags/Format/2.0)."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import BinaryIO

from playdepth.formats.ros.storage import (
    Record,
    Storage,
    Topic,
    decompressed,
    read_exactly,
    read_up_to,
)

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\5", b"\6", b"\7"


class _Fields(dict[bytes, bytes]):
    """A record's header, or a connection's."""

    def __init__(self, data: bytes) -> None:
        file = io.BytesIO(data)
        while file.tell() < len(data):
            name, _, self[name] = read_exactly(file, _length(file)).partition(b"=")

    def __missing__(self, name: bytes) -> bytes:
        raise ValueError(f"a record with no {name.decode()}")


class Ros1Bag(Storage):
    ros1 = True

    def topics(self) -> dict[str, Topic]:
        with self.path.open("rb") as file:
            index = _index_start(file)
            first_chunk, size = file.tell(), self.path.stat().st_size
            if 0 < index < size:
                file.seek(index)
                found = _topics_from(file)
                # The index lists every connection before it counts any chunk's messages.
                if any(topic.length for topic in found.values()):
                    return found
            file.seek(first_chunk)
            return _topics_from(file)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        names = {}
        with self.path.open("rb") as file:
            index = _index_start(file)
            for header, data in _walk(file, closed=bool(index)):
                if header[b"op"] == _CONNECTION and _topic(header) in topics:
                    names[header[b"conn"]] = _topic(header)
                elif header[b"op"] == _MESSAGE and header[b"conn"] in names:
                    seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                    yield Record(names[header[b"conn"]], seconds * 10**9 + nanoseconds, data)
            if not 0 < index <= file.tell():
                raise EOFError


def _index_start(file: BinaryIO) -> int:
    """From the first record. It is 0 until the recorder closes the bag."""
    file.seek(len(MAGIC))
    header, _ = _Fields(read_exactly(file, _length(file))), read_exactly(file, _length(file))
    if header.get(b"encryptor"):
        raise ValueError("it is encrypted")
    return int.from_bytes(header[b"index_pos"], "little")


def _topics_from(file: BinaryIO) -> dict[str, Topic]:
    names, kinds, counts = {}, {}, Counter[str]()
    with suppress(EOFError, ValueError, KeyError, struct.error):
        for header, data in _walk(file, closed=False):
            if header[b"op"] == _CONNECTION:
                names[header[b"conn"]] = name = _topic(header)
                kinds[name] = _Fields(data)[b"type"].decode().replace("/", "/msg/")
            elif header[b"op"] == _CHUNK_INFO:
                for connection, count in struct.iter_unpack("<4sI", data):
                    counts[names[connection]] += count
    return {name: Topic(kind, counts[name] or None) for name, kind in kinds.items()}


def _walk(file: BinaryIO, *, closed: bool) -> Iterator[tuple[_Fields, bytes]]:
    """Each record's header and data, with a chunk's records in its place."""
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        header, length = _Fields(read_exactly(file, _length(file))), _length(file)
        if header[b"op"] != _CHUNK:
            yield header, read_exactly(file, length)
            continue
        # The chunk that a killed recorder was writing has no length yet.
        packed = read_up_to(file, length) if length or closed else file.read(2**28)
        contents = decompressed(packed, header[b"compression"].decode())
        yield from _walk(io.BytesIO(contents), closed=closed)


def _length(file: BinaryIO) -> int:
    return int.from_bytes(read_exactly(file, 4), "little")


def _topic(header: _Fields) -> str:
    return header[b"topic"].decode()
