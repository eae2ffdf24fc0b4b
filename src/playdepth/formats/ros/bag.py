"""A recording of any kind, in one file or several."""

import shutil
import struct
import tempfile
from collections.abc import Collection, Generator, Iterator, Sequence
from compression import zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from playdepth.formats.ros import mcap, ros1, sqlite
from playdepth.formats.ros.serialisation import Message, deserialise
from playdepth.formats.ros.storage import (
    BrokenBagError,
    Storage,
    Topic,
    decompressed,
    forget_chunks,
)
from playdepth.runtime.errors import InputError

_STORAGES: dict[bytes, type[Storage]] = {
    mcap.MAGIC: mcap.Mcap,
    ros1.MAGIC: ros1.Ros1Bag,
    sqlite.MAGIC: sqlite.SqliteBag,
}
_ZSTD = b"\x28\xb5\x2f\xfd"
"""What starts a file or a message that rosbag2 has compressed."""


class Recorded(NamedTuple):
    topic: str
    time: int
    """When it was recorded, in nanoseconds."""
    content: Message


class BagReader:
    """Any number of `messages` may be read side by side, each in flat memory."""

    def __init__(self, files: Sequence[Path], cleanup: ExitStack) -> None:
        self._files, self._cleanup = files, cleanup
        cleanup.callback(forget_chunks)
        self._storages: dict[Path, Storage] = {}
        self.topics: dict[str, Topic] = {}
        """Those that may have messages."""
        for file in files:
            try:
                with _naming_a_break(file):
                    found = self._storage(file).topics()
            except BrokenBagError:
                if not self.topics:
                    raise
                break  # it is reported in its turn, after the earlier files' messages
            for name, topic in found.items():
                if earlier := self.topics.get(name):
                    total = earlier.length and topic.length and earlier.length + topic.length
                    topic = topic._replace(length=total or None)
                if topic.length != 0:
                    self.topics[name] = topic

    def messages(self, topics: Collection[str]) -> Generator[Recorded]:
        for file in self._files:
            with _naming_a_break(file):
                storage = self._storage(file)
                is_ros1 = storage.ros1
                for topic, time, data in storage.records(topics):
                    if not is_ros1 and data.startswith(_ZSTD):
                        data = decompressed(data, "zstd")
                    content = deserialise(data, self.topics[topic].kind, ros1=is_ros1)
                    yield Recorded(topic, time, content)

    def _storage(self, file: Path) -> Storage:
        if file not in self._storages:
            path = self._unpacked(file) if _start(file).startswith(_ZSTD) else file
            start = _start(path)
            kinds = [kind for magic, kind in _STORAGES.items() if start.startswith(magic)]
            if not kinds and any(magic.startswith(start) for magic in _STORAGES):
                raise EOFError
            if not kinds:
                raise InputError(f"{file} is not an MCAP, ROS 2 or ROS 1 bag. Check the path.")
            self._storages[file] = kinds[0](path)
        return self._storages[file]

    def _unpacked(self, file: Path) -> Path:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="playdepth-"))
        with zstd.open(file) as packed, (path := Path(folder, file.stem)).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        return path


def _start(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(16)
    except OSError as error:
        raise BrokenBagError(f"Cannot read {file}: {error.strerror}. Check the path.") from error


@contextmanager
def _naming_a_break(file: Path) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise BrokenBagError(
            f"{file} is cut off: its recorder was stopped, or the copy is incomplete. "
            "Copy it again if there is more."
        ) from None
    except InputError:
        raise
    except (ValueError, struct.error, zstd.ZstdError) as error:
        raise BrokenBagError(f"{file} is damaged ({error}). Copy it again.") from error
