"""What the three kinds of bag file have in common.

Each is read from its start, with no need of the index at its end, which a cut-off file lacks.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from playdepth.runtime.errors import InputError

MAX_CHUNK_BYTES = 2**30


class BrokenBagError(InputError):
    """A bag is cut off or damaged. What was read from it before is sound."""


class Topic(NamedTuple):
    kind: str
    """The type of its messages, as ROS 2 names it."""
    length: int | None = None
    """How many messages it has, where the file says."""


class Record(NamedTuple):
    topic: str
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes


class Storage(ABC):
    """One file. A cut or damage is an `EOFError` or a `ValueError`, after all that precedes it."""

    ros1 = False

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def topics(self) -> dict[str, Topic]:
        """Of a broken file, those before the break."""

    @abstractmethod
    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of the file."""


def read_exactly(file: BinaryIO, size: int) -> bytes:
    if len(data := read_up_to(file, size)) < size:
        raise EOFError
    return data


def read_up_to(file: BinaryIO, size: int) -> bytes:
    if size > MAX_CHUNK_BYTES:
        raise ValueError("a record of over a gigabyte")
    return file.read(size)


def decompressed(data: bytes, method: str) -> bytes:
    """As much of a chunk as `data` holds, which may be only its start."""
    return data if method in ("", "none") else _unpacked(data, method)


def forget_chunks() -> None:
    _unpacked.cache_clear()


@lru_cache(maxsize=4)  # both cameras' readers come to each chunk
def _unpacked(data: bytes, method: str) -> bytes:
    import bz2
    from compression import zstd

    import lz4.frame

    decompressors = {
        "bz2": bz2.BZ2Decompressor,
        "lz4": lz4.frame.LZ4FrameDecompressor,
        "zstd": zstd.ZstdDecompressor,
    }
    try:
        return decompressors[method]().decompress(data, MAX_CHUNK_BYTES)
    except (KeyError, OSError, RuntimeError, zstd.ZstdError) as error:
        raise ValueError(f"a chunk that {method} cannot unpack") from error
