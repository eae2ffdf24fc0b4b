"""What a command's arguments ask for, as items that each have an output name of their own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from playdepth.formats.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES, list_files, natural_key
from playdepth.runtime.errors import InputError
from playdepth.sources.addresses import Live, Source, parse_source
from playdepth.sources.pairing import Pairing, match_folders, match_sides

_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


@dataclass(frozen=True)
class Item:
    """One image, pair, video or camera."""

    sources: tuple[Source, ...]
    """One, or left and right."""
    name: Path
    """Under the output folder; each output adds `.layer.ext` to it."""
    problem: str | None = None
    """Why it cannot be done, where that shows before any file is read."""

    @property
    def is_video(self) -> bool:
        first = self.sources[0]
        return isinstance(first, Live) or first.suffix.lower() in VIDEO_SUFFIXES

    def anchored(self) -> Item:
        """With absolute paths, for a worker that runs in another folder."""
        sources = (path.absolute() if isinstance(path, Path) else path for path in self.sources)
        return replace(self, sources=tuple(sources))


def mono_items(arguments: Sequence[str], is_output: Callable[[Path, Path], bool]) -> list[Item]:
    """Files, folders and cameras. `is_output(path, folder)` marks what a listing leaves out."""
    sources = [parse_source(argument) for argument in arguments]
    paths = [source for source in sources if isinstance(source, Path)]
    if len(paths) < len(sources):
        if len(sources) > 1:
            raise InputError("A camera or stream never ends, so give it as the only input.")
        return [Item((sources[0],), Path(sources[0].stem))]
    root = _common_folder(paths)
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _listing(path, is_output) if path.is_dir() else [path]:
            files.setdefault(_absolute(file), file)
    return _named([Item((file,), full.relative_to(root)) for full, file in files.items()])


def stereo_items(
    left: str, right: str | None, is_output: Callable[[Path, Path], bool]
) -> list[Item]:
    sources = tuple(parse_source(argument) for argument in (left, right) if argument is not None)
    folders = [source for source in sources if isinstance(source, Path) and source.is_dir()]
    if not folders:
        item = Item(sources, Path(sources[0].stem))
        if item.is_video != replace(item, sources=sources[-1:]).is_video:
            raise InputError(f"Of {sources[0]} and {sources[1]}, only one is a video. Give a pair.")
        return [item]
    if len(folders) < len(sources):
        raise InputError(
            f"Of {sources[0]} and {sources[1]}, only one is a folder. Give two of a kind."
        )
    listings = [_listing(folder, is_output) for folder in folders]
    if len(folders) == 2:
        pairing = match_folders(folders[0], folders[1], _SUFFIXES)
        if not pairing.pairs:
            raise InputError(
                f"No file in {left} has the same name as one in {right}. Name both views alike."
            )
    elif not (pairing := match_sides(folders[0], listings[0])).pairs:
        return _named([Item((file,), file.relative_to(folders[0])) for file in listings[0]])
    return _paired(pairing, folders[0], {file for listing in listings for file in listing})


def _paired(pairing: Pairing, root: Path, wanted: set[Path]) -> list[Item]:
    pairs = [pair for pair in pairing.pairs if pair[0] in wanted]
    items = _named([Item(pair, pair[0].relative_to(root)) for pair in pairs])
    for path in sorted(wanted.intersection(pairing.unmatched), key=natural_key):
        problem = f"{path} has no partner in the other view. Name both views alike."
        items.append(Item((path,), Path(path.stem), problem))
    return items


def _listing(folder: Path, is_output: Callable[[Path, Path], bool]) -> list[Path]:
    files = list_files(folder, _SUFFIXES, recursive=True)
    if not (files := [file for file in files if not is_output(file, folder)]):
        raise InputError(f"{folder} holds no images or videos. Check the path.")
    return files


def _named(items: list[Item]) -> list[Item]:
    """Drop each name's suffix, unless another item's name would then be the same."""
    stems = Counter(_folded(item.name.with_suffix("")) for item in items)
    taken: set[str] = set()
    named = []
    for item in items:
        stem = item.name.with_suffix("")
        name = wanted = stem if stems[_folded(stem)] == 1 else item.name
        number = 1
        while _folded(name) in taken:
            number += 1
            name = wanted.with_name(f"{wanted.name}-{number}")
        taken.add(_folded(name))
        named.append(replace(item, name=name))
    return named


def _folded(path: Path) -> str:
    """Names that fold alike are one file on macOS and Windows."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def _absolute(path: Path) -> Path:
    """Without `..`, but with links kept: outputs are named as the user named the inputs."""
    return Path(os.path.normpath(path.absolute()))


def _common_folder(paths: Sequence[Path]) -> Path:
    folders = [_absolute(path if path.is_dir() else path.parent) for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        raise InputError(
            "The inputs are on different drives. Give one drive's at a time."
        ) from None
