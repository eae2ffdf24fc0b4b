"""Whose an output is. A run replaces only what it can show that it wrote for the same input.

Outputs are written in a draft folder (`atomic.drafting`), and then published under a name. Each
name has a record in the output folder's `.playdepth`: who owns it, and a checksum of each file.
The record is written before any file moves, and vouches for the old files and the new alike, so a
kill at any moment leaves nothing that its owner cannot replace.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from playdepth.runtime.atomic import replacing

RECORDS = ".playdepth"


class Published(NamedTuple):
    name: str
    """The claim's own, or with a number if that was taken. Tell the user when it was."""
    paths: list[Path]
    """Files, and folders of frames."""
    facts: dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """One input's wish to keep its outputs in `folder` as `<name>.*`."""

    folder: Path
    name: str
    owner: object
    """What makes two inputs the same, such as their resolved paths: plain values, kept as a digest.
    None is an input that never comes again, such as a live camera."""
    recipe: object = None
    """Whatever else decides the outputs, for `finished`."""

    def finished(self) -> Published | None:
        """What this recipe published before, if all of it is as it was left."""
        for name, record in self._own_records():
            unchanged = (stamp(self.folder / file) == was for file, was in record.stamps.items())
            if record.recipe == _digest(self.recipe) and all(unchanged):
                return Published(name, [self.folder / each for each in record.latest], record.facts)
        return None

    def publish(
        self,
        draft: Path,
        facts: Mapping[str, Any] | None = None,
        *,
        before_renaming: Mapping[str, Callable[[Path, str], None]] | None = None,
    ) -> Published:
        """Move what is in `draft` into the folder, under the first name that is ours or free.

        As `report-2`, `report.json` becomes `report-2.json`, and `a.png` `report-2.a.png`.
        A file that names another is first given, with its new name, to its layer's function in
        `before_renaming`.
        """
        drafts = sorted(draft.iterdir(), key=lambda path: (path.is_file(), path))
        files = _files(draft, [path.name for path in drafts])
        checksums = {file: _checksum(draft / file) for file in files}
        (self.folder / RECORDS).mkdir(exist_ok=True)
        with FileLock(self.folder / RECORDS / "lock"):
            name, record = self._choose(drafts)
            for layer, prepare in (before_renaming or {}).items():
                if name != self.name and (file := f"{self.name}.{layer}") in checksums:
                    prepare(draft / file, self._renamed(file, name))
                    checksums[file] = _checksum(draft / file)
            record.owner, record.recipe = self._owner, _digest(self.recipe)
            record.facts = dict(facts or {})
            record.latest = [self._renamed(path.name, name) for path in drafts]
            record.outputs = sorted({*record.outputs, *record.latest})
            record.stamps = {self._renamed(file, name): stamp(draft / file) for file in files}
            for file, checksum in checksums.items():
                record.checksums.setdefault(self._renamed(file, name), []).append(checksum)
            with replacing(self._record_path(name)) as written:
                written.write_text(json.dumps(vars(record)), encoding="utf-8")
            paths = [self.folder / each for each in record.latest]
            for source, target in zip(drafts, paths, strict=True):
                _move(source, target)
        return Published(name, paths, record.facts)

    def _choose(self, drafts: list[Path]) -> tuple[str, _Record]:
        """A name under which `drafts` harm nothing, and what of its record still holds."""
        for name in chain((name for name, _ in self._own_records()), self._names()):
            self._record_path(name).touch()  # so that `_own_records` looks past this name
            record = _Record.read(self._record_path(name))
            record.outputs = [out for out in record.outputs if os.path.lexists(self.folder / out)]
            if record.outputs and not self._owns(record):
                continue
            vouched = record.checksums if self._owns(record) else {}
            targets = {self._renamed(path.name, name): path for path in drafts}
            if any(path.is_file() and (self.folder / to).is_dir() for to, path in targets.items()):
                continue
            present = _files(self.folder, targets)
            found = {file: file in vouched and _checksum(self.folder / file) for file in present}
            if all(found[file] in vouched.get(file, ()) for file in present):
                kept = {file: vouched[file] for file in vouched if (self.folder / file).exists()}
                record.checksums = kept | {file: [found[file]] for file in present}
                return name, record
        raise AssertionError("the names never end")

    def _own_records(self) -> Iterator[tuple[str, _Record]]:
        for name in takewhile(lambda name: self._record_path(name).exists(), self._names()):
            if self._owns(record := _Record.read(self._record_path(name))):
                yield name, record

    def _owns(self, record: _Record) -> bool:
        return self.owner is not None and record.owner == self._owner

    @cached_property
    def _owner(self) -> str:
        return _digest(self.owner)

    def _names(self) -> Iterator[str]:
        return chain([self.name], (f"{self.name}-{number}" for number in count(2)))

    def _renamed(self, file: str, name: str) -> str:
        return file if name == self.name else f"{name}.{file.removeprefix(f'{self.name}.')}"

    def _record_path(self, name: str) -> Path:
        return self.folder / RECORDS / f"{name}.json"


def outputs_in(folder: Path) -> set[str]:
    """The names of the files and folders that runs have published in `folder`."""
    records = (folder / RECORDS).glob("*.json")
    return {output for path in records for output in _Record.read(path).outputs}


def stamp(path: Path) -> list[int] | None:
    """Changes when the file or folder does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


@dataclass
class _Record:
    owner: str = ""
    outputs: list[str] = field(default_factory=list)
    """The files and folders under this name, from all of the owner's runs."""
    checksums: dict[str, list[Any]] = field(default_factory=dict)
    """For each file, the contents that the owner may replace."""
    # The rest is about the last run alone.
    recipe: str = ""
    latest: list[str] = field(default_factory=list)
    stamps: dict[str, list[int] | None] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> _Record:
        """A damaged record shows nothing, so its files are as safe as anyone else's."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except ValueError, TypeError:
            return cls()


def _files(folder: Path, entries: Iterable[str]) -> list[str]:
    """Those of `entries` that exist in `folder`, with a folder's visible files in its place."""
    files = []
    for entry in entries:
        path = folder / entry
        if path.is_dir(follow_symlinks=False):
            files += [f"{entry}/{file.name}" for file in path.glob("[!.]*")]
        elif os.path.lexists(path):
            files.append(entry)
    return files


def _move(source: Path, target: Path) -> None:
    """New frames replace all the old ones of their file type, which may have been more."""
    if not (source.is_dir() and target.is_dir()):
        source.replace(target)
        return
    suffixes = {frame.suffix for frame in source.iterdir()}
    for old in target.glob("[!.]*"):
        if old.suffix in suffixes:
            old.unlink()
    for frame in source.iterdir():
        frame.replace(target / frame.name)


def _checksum(path: Path) -> str | None:
    """None for anything but a plain file. Times do not count, so a copied folder stays ours."""
    if not path.is_file(follow_symlinks=False):
        return None
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return f"{file.tell()}:{crc:08x}"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
