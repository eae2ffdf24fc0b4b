"""MCAP files (mcap.dev/spec), as ROS 2 has recorded since Iron."""

import io
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from isal.isal_zlib import crc32

from playdepth.formats.ros.serialisation import Message, definition, serialise
from playdepth.formats.ros.storage import (
    Record,
    Storage,
    Topic,
    decompressed,
    read_exactly,
    read_up_to,
)
from playdepth.runtime.errors import needs_extra

with needs_extra("ros"):
    from mcap.data_stream import ReadDataStream
    from mcap.exceptions import EndOfFile
    from mcap.opcode import Opcode
    from mcap.records import Channel, Schema, Statistics
    from mcap.writer import CompressionType, Writer

MAGIC = b"\x89MCAP0\r\n"
_PREFIX = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_CHUNK = struct.Struct("<QQQII")  # start, end, unpacked size, CRC, length of the method's name
_ENDING = struct.Struct("<QQI8s")  # where the summary and its offsets start, CRC, magic


class Mcap(Storage):
    @property
    def ros1(self) -> bool:  # type: ignore[override]
        """`mcap convert` keeps a ROS 1 bag's messages as they are, and says so in the header."""
        with self.path.open("rb") as file:
            return file.read(32)[len(MAGIC) + _PREFIX.size :].startswith(b"\4\0\0\0ros1")

    def topics(self) -> dict[str, Topic]:
        with self.path.open("rb") as file:
            if (summary := _summary_start(file)) and (found := _topics_from(file, summary)):
                return found
            return _topics_from(file, len(MAGIC))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        names = {}
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            for opcode, body in _walk(file):
                if opcode == Opcode.DATA_END:
                    return
                if opcode == Opcode.CHANNEL and (channel := _parse(Channel, body)).topic in topics:
                    names[channel.id] = channel.topic
                elif opcode == Opcode.MESSAGE:
                    number, _, time, _ = _MESSAGE.unpack_from(body)
                    if number in names:
                        yield Record(names[number], time, body[_MESSAGE.size :])
        raise EOFError


def _summary_start(file: BinaryIO) -> int | None:
    if file.seek(0, io.SEEK_END) < _ENDING.size:
        return None
    file.seek(-_ENDING.size, io.SEEK_END)
    start, _, _, magic = _ENDING.unpack(file.read())
    return start if magic == MAGIC else None


def _topics_from(file: BinaryIO, start: int) -> dict[str, Topic]:
    kinds, channels, counts = {}, {}, None
    with suppress(EOFError, ValueError, struct.error):
        file.seek(start)
        for opcode, body in _walk(file):
            if opcode == Opcode.SCHEMA:
                schema = _parse(Schema, body)
                kinds[schema.id] = schema.name.replace("/msg/", "/").replace("/", "/msg/")
            elif opcode == Opcode.CHANNEL:
                channel = _parse(Channel, body)
                channels[channel.id] = channel
            elif opcode == Opcode.STATISTICS:
                counts = _parse(Statistics, body).channel_message_counts

    def count(topic: str) -> int | None:
        own = [number for number, channel in channels.items() if channel.topic == topic]
        return sum(counts.get(number, 0) for number in own) if counts else None

    return {
        channel.topic: Topic(kinds[channel.schema_id], count(channel.topic))
        for channel in channels.values()
        if channel.schema_id in kinds and channel.message_encoding in ("cdr", "ros1")
    }


def _walk(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each record's opcode and body, with a chunk's records in its place."""
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        opcode, length = _PREFIX.unpack(read_exactly(file, _PREFIX.size))
        if not opcode:
            raise EOFError  # a loss of power leaves zeros
        if opcode != Opcode.CHUNK:
            yield opcode, read_exactly(file, length)
            continue
        *_, crc, name_length = _CHUNK.unpack(read_exactly(file, _CHUNK.size))
        method = read_exactly(file, name_length).decode()
        size = int.from_bytes(read_exactly(file, 8), "little")
        packed = read_up_to(file, size)
        contents = decompressed(packed, method)
        if len(packed) == size and crc not in (0, crc32(contents)):
            raise ValueError("a chunk that fails its checksum")
        yield from _walk(io.BytesIO(contents))


def _parse[Kind: (Channel, Schema, Statistics)](kind: type[Kind], body: bytes) -> Kind:
    try:
        return kind.read(ReadDataStream(io.BytesIO(body)))
    except EndOfFile:
        raise ValueError("a record that is too short") from None


@contextmanager
def writing_mcap(path: Path) -> Iterator[Callable[[str, Message, int], None]]:
    """Yield a function that takes a topic, a message and its time in nanoseconds."""
    channels: dict[str, int] = {}

    def write(topic: str, content: Message, time: int) -> None:
        if topic not in channels:
            kind = content.__msgtype__
            schema = writer.register_schema(kind, "ros2msg", definition(kind).encode())
            # rosbag2 looks this key up. Empty, it means the default quality of service.
            metadata = {"offered_qos_profiles": ""}
            channels[topic] = writer.register_channel(topic, "cdr", schema, metadata)
        time = max(time, 0)  # a video may start before its clock does
        writer.add_message(channels[topic], time, serialise(content), time)

    with path.open("wb") as file:
        writer = Writer(file, compression=CompressionType.LZ4)
        writer.start(profile="ros2")
        yield write
        writer.finish()
