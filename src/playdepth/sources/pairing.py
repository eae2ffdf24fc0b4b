"""Finding the files that belong together, by their names."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from playdepth.formats.listing import IMAGE_SUFFIXES, list_files

# How cameras and datasets name the two sides, the surest first.
_SIDES = [
    tuple(re.compile(rf"(?<![a-z])({words})(?![a-z])(?!(?<=\d)\d)") for words in sides)
    for sides in (
        ("left|im0|cam0|image_0?2|colored_0", "right|im1|cam1|image_0?3|colored_1"),
        ("left|l", "right|r"),
    )
]


class Pairing(NamedTuple):
    pairs: list[tuple[Path, Path]]
    """(left, right), in natural order."""
    unmatched: list[Path]
    """Views with no partner, or with more than one."""


def match_folders(left: Path, right: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> Pairing:
    """Pair two folders' files by name. Suffixes, case, and words such as "left" do not count."""
    lefts, rights = (list_files(folder, suffixes, recursive=True) for folder in (left, right))
    names = {path: _name(path, left) for path in lefts}, {p: _name(p, right) for p in rights}
    pairings = [_match(*names)]
    for sides in _SIDES:
        pairings.append(_match(*map(_without_side, names, sides, strict=False)))
    return max(pairings, key=lambda pairing: len(pairing.pairs))


def match_sides(folder: Path, files: list[Path]) -> Pairing:
    """Pair the `files` of one folder whose paths name a side, such as left01.png or cam0/7.png."""
    names = {path: _name(path, folder) for path in files}
    pairings = []
    for left, right in _SIDES:
        lefts = {path: name for path, name in names.items() if left.search(name)}
        rights = {p: name for p, name in names.items() if right.search(name) and p not in lefts}
        pairings.append(_match(_without_side(lefts, left), _without_side(rights, right)))
    return max(pairings, key=lambda pairing: len(pairing.pairs))


def _without_side(names: dict[Path, str], side: re.Pattern[str]) -> dict[Path, str]:
    return {path: side.sub("*", name) for path, name in names.items()}


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix().casefold()


def _match(lefts: dict[Path, str], rights: dict[Path, str]) -> Pairing:
    groups: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((lefts, rights)):
        for path, name in names.items():
            groups[name][side].append(path)
    pairing = Pairing([], [])
    for left, right in groups.values():
        if len(left) > 1 or len(right) > 1:  # a.png and a.jpg: now the suffix must agree too
            by_suffix = {path.suffix.lower(): path for path in right}
            found = [(path, by_suffix.pop(path.suffix.lower(), None)) for path in left]
            pairs = [(path, partner) for path, partner in found if partner]
        else:
            pairs = list(zip(left, right, strict=False))
        pairing.pairs.extend(pairs)
        paired = {path for pair in pairs for path in pair}
        pairing.unmatched.extend(path for path in left + right if path not in paired)
    return pairing
