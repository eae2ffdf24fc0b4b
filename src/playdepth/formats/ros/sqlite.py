"""The SQLite files in which ROS 2 recorded before Iron."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from playdepth.formats.ros.storage import Record, Storage, Topic
from playdepth.runtime.errors import needs_extra

with needs_extra("ros"):
    import apsw

MAGIC = b"SQLite format 3\0"


class SqliteBag(Storage):
    def topics(self) -> dict[str, Topic]:
        with self._opened() as database:
            kinds = dict(database.execute("SELECT name, type FROM topics"))
            if self._is_cut():
                return {name: Topic(kind) for name, kind in kinds.items()}
            query = "SELECT name, count(*) FROM messages JOIN topics ON topics.id = topic_id"
            counts = dict(database.execute(f"{query} GROUP BY name"))
            return {name: Topic(kind, counts.get(name, 0)) for name, kind in kinds.items()}

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with self._opened() as database:
            every = database.execute("SELECT id, name FROM topics")
            names = {number: name for number, name in every if name in topics}
            query = (
                "SELECT topic_id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({', '.join('?' * len(names))}) ORDER BY id"
            )
            for topic, time, data in database.execute(query, list(names)):
                yield Record(names[topic], time, data)
        if self._is_cut():
            raise EOFError

    @contextmanager
    def _opened(self) -> Iterator[apsw.Connection]:
        cut = self._is_cut()
        system = _WholePages() if cut else None
        try:
            opened = apsw.Connection(
                str(self.path), apsw.SQLITE_OPEN_READONLY, system.name if system else None
            )
            with closing(opened) as database:
                database.execute("PRAGMA writable_schema = ON")  # or a cut file is refused whole
                yield database
        except apsw.Error as error:
            raise (EOFError() if cut else ValueError(error)) from error

    def _is_cut(self) -> bool:
        """Whether the file is shorter than its header says."""
        with self.path.open("rb") as file:
            header = file.read(32)
        return self.path.stat().st_size < _page_size(header) * int.from_bytes(header[28:32])


class _WholePages(apsw.VFS):
    """A file system that hides a half-copied last page, whose rest SQLite would take for zeros."""

    def __init__(self) -> None:
        self.name = f"playdepth-{id(self)}"
        super().__init__(self.name, base="")

    def xOpen(self, name: Any, flags: list[int]) -> apsw.VFSFile:
        return _WholePagesFile("", name, flags)


class _WholePagesFile(apsw.VFSFile):
    def xFileSize(self) -> int:
        size = super().xFileSize()
        return size - size % _page_size(self.xRead(32, 0))


def _page_size(header: bytes) -> int:
    size = int.from_bytes(header[16:18])
    return size if size > 1 else 65536
