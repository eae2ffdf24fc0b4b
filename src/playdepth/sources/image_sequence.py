"""Image files as the frames of one video: a folder, `shot.%04d.png`, or a list of files."""

import os
import re
from collections.abc import Generator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from playdepth.core.frame import Frame
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
from playdepth.formats.multiview import read_stored_pair
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note
from playdepth.sources.addresses import Address
from playdepth.sources.feed import ahead
from playdepth.sources.folders import list_inputs
from playdepth.sources.interface import Source
from playdepth.sources.pairing import match_listings, match_sides
from playdepth.sources.stills import read_stereo_frame

_PATTERN = re.compile(r"(?P<before>.*)(?P<number>%(0\d+)?d)(?P<after>.*)")


class ImageSequence(Source):
    """Frames are in natural order, numbered from 0 by the left view, and 30 to the second."""

    start: float | None = 0.0

    @classmethod
    def reads(cls, address: Address) -> bool:
        return isinstance(address, Path) and (address.is_dir() or bool(_pattern(address)))

    @classmethod
    def stem(cls, address: Address) -> str:
        assert isinstance(address, Path)
        pattern = _pattern(address)
        named = pattern and (pattern["before"] + pattern["after"]).rpartition(".")[0].strip("._- ")
        folder = address if address.is_dir() else address.parent
        return named or Path(os.path.normpath(folder.absolute())).name or "sequence"

    def __iter__(self) -> Generator[Frame]:
        return ahead(self._frames())

    def files(self) -> list[Path]:
        return [file for views in self._views.values() for file in views]

    def _frames(self) -> Generator[Frame]:
        self.length, how = len(self._views), self.reading
        framer = how.framer(str(self.paths[0]))
        notes = unpaired_note(sum(map(len, self._listings)) - len(self.files()))
        first, *others = next(iter(self._views.values()))
        one_file = how.views == 2 and not others
        stored_pairs = one_file and (first.suffix.lower() == ".jps" or read_stored_pair(first))
        for number, views in self._views.items():
            if stored_pairs:
                frame = read_stereo_frame(views[0], how.rig, fov=how.fov, layout=how.layout)
            else:
                frame = framer(*views)
            time = float(number / self.rate)
            yield replace(frame, number=number, time=time, notes=frame.notes + notes)

    @cached_property
    def _listings(self) -> list[list[Path]]:
        if self.reading.views == 1:
            return [[file for path in self.paths for file in _images(path, recursive=False)]]
        # One folder may keep its two views in subfolders.
        return [_images(path, recursive=len(self.paths) == 1) for path in self.paths]

    @cached_property
    def _views(self) -> dict[int, tuple[Path, ...]]:
        """Each frame's files, by its number."""
        left, lefts = self.paths[0], self._listings[0]
        pairs = []
        if len(self._listings) == 2:
            pairs = _pair(left, lefts, self.paths[1], self._listings[1])
        elif self.reading.views == 2 and left.is_dir():
            pairs = match_sides(left, lefts).pairs
            lefts = [first for first, _ in pairs] or lefts
        if len({file.parent for file in lefts}) > 1:
            raise InputError(f"The frames of {left} lie in several folders. Give one sequence.")
        if not pairs:
            return {number: (file,) for number, file in enumerate(lefts)}
        partner = dict(pairs)
        return {n: (file, partner[file]) for n, file in enumerate(lefts) if file in partner}


def unpaired_note(count: int) -> tuple[Note, ...]:
    text = f"Files with no partner in the other view were left out: {count}."
    return (Note(text, "unpaired"),) if count else ()


def _pattern(path: Path) -> re.Match[str] | None:
    pattern = _PATTERN.fullmatch(path.name)
    return pattern if pattern and not path.exists() else None


def _numbered(path: Path) -> dict[int, Path]:
    """The files that a pattern stands for."""
    pattern = _pattern(path)
    assert pattern
    name = re.compile(rf"{re.escape(pattern['before'])}(\d+){re.escape(pattern['after'])}")
    found = ((name.fullmatch(file.name), file) for file in list_files(path.parent))
    return {int(m[1]): file for m, file in found if m and pattern["number"] % int(m[1]) == m[1]}


def _images(path: Path, *, recursive: bool) -> list[Path]:
    if path.is_dir():
        return list_inputs(path, IMAGE_SUFFIXES, recursive=recursive)
    if not (files := list(_numbered(path).values()) if _pattern(path) else [path]):
        raise InputError(f"No file matches {path}. Check the path and the number of digits.")
    return files


def _pair(
    left: Path, lefts: list[Path], right: Path, rights: list[Path]
) -> list[tuple[Path, Path]]:
    if _pattern(left) and _pattern(right):
        partners = _numbered(right)
        pairs = [(file, partners[n]) for n, file in _numbered(left).items() if n in partners]
    else:
        pairs = match_listings(lefts[0].parent, lefts, rights[0].parent, rights).pairs
    if not pairs:
        raise InputError(
            f"No file of {left} is named or numbered like one of {right}. Name both views alike."
        )
    return pairs
