"""Stereo pairs as cameras store them: in one frame, in an MPO file, or matched by name."""

import re
from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from playdepth.formats.images import check_size, open_image, read_image, read_pair
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError

_MP_ENTRIES = 0xB002

# How cameras and datasets name the two sides, the surest first.
_SIDES = [
    tuple(re.compile(rf"(?<![a-z])({words})(?![a-z])(?!(?<=\d)\d)") for words in sides)
    for sides in (
        ("left|im0|cam0|image_0?2|colored_0", "right|im1|cam1|image_0?3|colored_1"),
        ("left|l", "right|r"),
    )
]


class Layout(StrEnum):
    """Where the two views lie in one frame. The left view comes first."""

    SIDE_BY_SIDE = "side-by-side"
    OVER_UNDER = "over-under"


class Pairing(NamedTuple):
    pairs: list[tuple[Path, Path]]
    """(left, right), in natural order."""
    unmatched: list[Path]
    """Views with no partner, or with more than one."""


def read_stereo_image(path: Path, layout: Layout | None = None) -> tuple[Image, Image]:
    """Both views of an MPO, JPS, side-by-side or over-under file."""
    with open_image(path) as picture:
        if layout is None and (views := _mpo_views(picture, path)):
            return read_pair(*views)
    left, right = split_frame(read_image(path), layout)
    return (right, left) if path.suffix.lower() == ".jps" else (left, right)


def split_frame(frame: Image, layout: Layout | None = None) -> tuple[Image, Image]:
    """The frame's two halves. Of an odd size, the middle line is dropped."""
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    if not height or not width:
        raise InputError("The image is too small to hold two views. Give a left and a right one.")
    if (layout or find_layout(frame)) == Layout.OVER_UNDER:
        return frame[:height], frame[-height:]
    return np.ascontiguousarray(frame[:, :width]), np.ascontiguousarray(frame[:, -width:])


def find_layout(frame: Image) -> Layout | None:
    """The layout whose halves look more alike, or None if the frame is blank."""
    import cv2

    step = max(1, min(frame.shape[:2]) // 256)
    small = cv2.resize(frame[::step, ::step], (96, 96), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2, dtype=np.float32)

    def likeness(picture: np.ndarray) -> float:
        # A horizon makes the halves of any photo alike, so each row's mean is taken out.
        first, second = (half - half.mean(1, keepdims=True) for half in np.hsplit(picture, 2))
        if min(first.std(), second.std()) < 1:
            return 0.0
        return float(cv2.matchTemplate(first, second[12:-12, 8:-8], cv2.TM_CCOEFF_NORMED).max())

    scores = {Layout.SIDE_BY_SIDE: likeness(grey), Layout.OVER_UNDER: likeness(grey.T)}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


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


def _mpo_views(picture: Any, path: Path) -> tuple[Any, Any] | None:
    """The outermost views. Phones use the same container for previews and gain maps."""
    if picture.format != "MPO":
        return None
    views = []
    for index in range(picture.n_frames):
        if "Thumbnail" not in picture.mpinfo[_MP_ENTRIES][index]["Attribute"]["MPType"]:
            picture.seek(index)
            check_size(picture.width, picture.height, path)
            views.append(picture.copy())
    views = [view for view in views if (view.size, view.mode) == (views[0].size, views[0].mode)]
    return (views[0], views[-1]) if len(views) > 1 else None
