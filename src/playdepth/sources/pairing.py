"""Finding the files that belong together, by their names.

Some words in a path say what a file is: its side, or its layer. The rest of the path says which
frame it belongs to. Letter case and the suffix never count.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
from playdepth.runtime.errors import InputError

MAP_SUFFIXES = frozenset({".npy", ".exr", ".pfm"})
"""Files of numbers, which are never a frame's picture."""


def _word(choices: str) -> re.Pattern[str]:
    """Not part of a longer word, nor of a longer number."""
    return re.compile(rf"(?<![a-z])(?:{choices})(?![a-z])(?!(?<=\d)\d)")


# How people and datasets name the two sides, the surest first. KITTI's image_2 needs something
# after it, or the second and third of any numbered pictures would be a pair.
_SIDES = [
    (_word("left"), _word("right")),
    (
        _word("left|im0|cam0|image_0?2(?=.)|colored_0"),
        _word("right|im1|cam1|image_0?3(?=.)|colored_1"),
    ),
    (_word("image_0?0(?=.)"), _word("image_0?1(?=.)")),
    (_word("left|l"), _word("right|r")),
]
_DEPTH = re.compile(r"depths?|z[-_]?buffers?")
_DISPARITY = re.compile(rf"disparit(?:y|ies)|{_word('disp').pattern}")
_LAYER = re.compile(
    rf"{_DEPTH.pattern}|{_DISPARITY.pattern}|{_word('gt').pattern}|planar|perspective|rgb|colou?r"
    r"|back[-_ ]?buffer|(?:image|img|photo|frame|map|buffer)s?|scene|camera|sensor"
)
_OTHER_LAYER = _word(
    r"(?:stencil|normal|segment(?:ation)?|semantic|instance|(?:optical ?)?flow)+s?"
)


class Pairing(NamedTuple):
    pairs: list[tuple[Path, Path]]
    """(left, right), in natural order."""
    unmatched: list[Path]
    """Views with no partner, or with more than one."""


def match_folders(left: Path, right: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> Pairing:
    """Pair two folders' files by name. Words such as "left" do not count."""
    lefts, rights = (list_files(folder, suffixes, recursive=True) for folder in (left, right))
    return match_listings(left, lefts, right, rights)


def match_listings(
    left: Path, left_files: list[Path], right: Path, right_files: list[Path]
) -> Pairing:
    """Likewise, for some of each folder's files."""
    lefts, rights = _names(left, left_files), _names(right, right_files)
    pairings = [_match(lefts, rights)]
    pairings += [_match(_without(one, lefts), _without(other, rights)) for one, other in _SIDES]
    return max(pairings, key=lambda pairing: len(pairing.pairs))


def match_sides(folder: Path, files: list[Path]) -> Pairing:
    """Pair the `files` of one folder whose paths name a side, such as left01.png or cam0/7.png."""
    names = _names(folder, files)
    pairings = []
    for left, right in _SIDES:
        lefts = {path: name for path, name in names.items() if left.search(name)}
        rights = {p: name for p, name in names.items() if right.search(name) and p not in lefts}
        pairings.append(_match(_without(left, lefts), _without(right, rights)))
    return max(pairings, key=lambda pairing: len(pairing.pairs))


def match_layers(folder: Path, files: list[Path], *, stereo: bool = True) -> list[dict[str, Path]]:
    """Each frame's files, such as rgb/7.png with depth/7.png, or 7.png with 7_depth.exr.

    The keys are left, right, depth, right_depth, disparity and right_disparity, and any may be
    missing. Without `stereo`, each view is a frame of its own.
    """
    names = _names(folder, files)
    best = _layers_by_frame(names, _SIDES[0] if stereo else ())
    for sides in _SIDES[1:] if stereo else ():
        # cam0 and cam1 are a pair only if that finds a place for files that had none.
        if strays := _count_strays(best):
            other = _layers_by_frame(names, sides)
            best = other if _count_strays(other) < strays else best
    return [
        {
            layer: _most_exact(paths) if is_whole(frame) else paths[0]
            for layer, paths in frame.items()
        }
        for frame in best
    ]


def is_whole(layers: Collection[str]) -> bool:
    """Whether a frame has a picture, and truth for it."""
    return "left" in layers and ("depth" in layers or "disparity" in layers)


def frame_name(name: str) -> str:
    """What is left of a path without the words for its side and layer: "rgb_07" gives "07"."""
    return _frame_name(name.casefold(), _SIDES[0])


def _names(folder: Path, files: Iterable[Path]) -> dict[Path, str]:
    depth = len(folder.parts)
    return {path: "/".join((*path.parts[depth:-1], path.stem)).casefold() for path in files}


def _without(side: re.Pattern[str], names: dict[Path, str]) -> dict[Path, str]:
    return {path: side.sub("*", name) for path, name in names.items()}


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


type _Sides = tuple[re.Pattern[str], ...]
type _Candidates = dict[str, list[Path]]
"""The files that could be each layer of one frame."""


def _frame_name(name: str, sides: _Sides) -> str:
    for pattern in *sides, _LAYER:
        name = pattern.sub(" ", name)
    return " ".join(re.findall(r"\d+|[^\W\d_]+", name))


def _layers_by_frame(names: dict[Path, str], sides: _Sides) -> list[_Candidates]:
    frames: dict[str, dict[Path, str]] = defaultdict(dict)
    for path, name in names.items():
        frames[_frame_name(name, sides)][path] = name

    def is_other_layer(frame: str) -> bool:
        """7_normal.exr beside 7.png is of no use here, but normal/7.png alone is a frame."""
        rest = " ".join(_OTHER_LAYER.sub("", frame).split())
        return rest != frame and rest in frames

    return [_layers(files, sides) for frame, files in frames.items() if not is_other_layer(frame)]


def _layers(names: dict[Path, str], sides: _Sides) -> _Candidates:
    # A folder that holds all of a frame's files, such as depth_dump, tells none of them apart.
    parts = [name.split("/") for name in names.values()]
    differing = (i for i, level in enumerate(zip(*parts, strict=False)) if len(set(level)) > 1)
    start = next(differing, 0)
    layers = defaultdict(list)
    for path, levels in zip(names, parts, strict=True):
        name = "/".join(levels[start:])
        is_right = bool(sides and sides[1].search(name))
        if _DISPARITY.search(name):
            layers["right_disparity" if is_right else "disparity"].append(path)
        elif _DEPTH.search(name) or _holds_numbers(path):
            layers["right_depth" if is_right else "depth"].append(path)
        else:
            layers["right" if is_right else "left"].append(path)
    return layers


def _holds_numbers(path: Path) -> bool:
    return path.suffix.lower() in MAP_SUFFIXES or path.suffix.lower() not in IMAGE_SUFFIXES


def _count_strays(frames: list[_Candidates]) -> int:
    return sum(not is_whole(frame) for frame in frames)


def _most_exact(paths: list[Path]) -> Path:
    """A picture of a map, beside the file of its numbers, is only a preview."""
    first, *others = [path for path in paths if _holds_numbers(path)] or paths
    if others:
        raise InputError(f"{first} and {others[0]} name the same frame. Move or rename one.")
    return first
