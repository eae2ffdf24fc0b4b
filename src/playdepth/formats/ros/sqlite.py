"""The SQLite files in which ROS 2 recorded before Iron."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from playdepth.formats.ros.storage import Record, Storage, Topic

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
        cut = self._is_cut()
        with self._opened() as database:
            every = database.execute("SELECT id, name FROM topics")
            names = {int(number): name for number, name in every if name in topics}
            # A row at a time, since a cursor looks ahead, and loses its row if the next is cut.
            query = (
                "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? "
                f"AND topic_id IN ({', '.join(map(str, names))}) ORDER BY id LIMIT 1"
            )
            last = 0
            while row := database.execute(query, [last]).fetchone():
                last, topic, time, data = row
                if cut and data.endswith(b"\0") and _is_last(database, last):
                    break  # SQLite fills what is missing of a page with zeros
                yield Record(names[topic], time, data)
        if cut:
            raise EOFError

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
                database.execute("PRAGMA writable_schema = ON")  # or a cut file is refused whole
                yield database
        except sqlite3.Error as error:
            raise (EOFError() if self._is_cut() else ValueError(error)) from error

    def _is_cut(self) -> bool:
        """Whether the file is shorter than its header says."""
        with self.path.open("rb") as file:
            header = file.read(32)
        page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
        return self.path.stat().st_size < pages * (65536 if page_size == 1 else page_size)


def _is_last(database: sqlite3.Connection, row: int) -> bool:
    """Whether no whole row follows."""
    try:
        query = "SELECT data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        return database.execute(query, [row]).fetchone() is None
    except sqlite3.DatabaseError:
        return True
