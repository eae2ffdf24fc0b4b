"""Depth in the Wild: DIW_test.csv, which gives the order of two points in each image."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playdepth.datasets.dataset import Frame, Layers
from playdepth.datasets.layouts.tree import Tree
from playdepth.errors import InputError
from playdepth.formats.images import read_image
from playdepth.geometry import Kind
from playdepth.sample import Sample

MAX_LIST_BYTES = 256 * 2**20
_MAX_PATH_BYTES = 255
_POINTS = re.compile(r"(\d{1,6}) *, *(\d{1,6}) *, *(\d{1,6}) *, *(\d{1,6}) *, *([<>]) *(?:,.*)?")


def find(tree: Tree) -> Iterator[Frame]:
    """The test list where a folder has several. A list that is named directly may have any name."""
    lists = tree.matches(r"diw[^/]*test[^/]*\.csv") or tree.matches(r"diw[^/]*\.csv")
    if tree.root.is_file():
        lists = tree.matches(r"[^/]+\.csv")
    for folder, match in lists:
        for image, pair in _entries(Path(match.string)):
            # The lists give paths on their authors' disk, which end in <folder>/<file>.
            tail = "/".join(image.replace("\\", "/").split("/")[-2:])
            places = f"{folder}/{tail}", f"{folder}/{image}", f"{Path(folder).parent}/{tail}"
            path = tree.find(*places) or Path(places[0])
            yield Frame(f"{folder}/{path.stem}", path.stem, partial(_load, path, pair))


def _entries(path: Path) -> Iterator[tuple[str, list[int]]]:
    """Each image with [row A, column A, row B, column B, 1 if A is farther else -1], from 0."""
    if path.stat().st_size > MAX_LIST_BYTES:
        raise InputError(f"{path} is over the limit of 256 MB for a list. Check the path.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = (
        (number, content)
        for number, line in enumerate(text.split("\n"), 1)
        if (content := line.strip().rstrip(",")) and not content.startswith("#")
    )
    for number, image in lines:
        number, points = next(lines, (number + 1, ""))
        if (
            "\0" in image
            or len(image.encode()) > _MAX_PATH_BYTES
            or not (match := _POINTS.fullmatch(points))
        ):
            raise InputError(
                f"{path}, line {number}, should be 'row, column, row, column, < or >' after a "
                "line with an image's path. Mend it there."
            )
        positions = [int(position) - 1 for position in match.groups()[:4]]
        yield image.strip('"'), [*positions, 1 if match[5] == ">" else -1]


def _load(path: Path, pair: list[int], layers: Layers) -> Sample:
    image = read_image(path)
    height, width = image.shape[:2]
    if min(pair[:4]) < 0 or max(pair[0], pair[2]) >= height or max(pair[1], pair[3]) >= width:
        raise InputError(
            f"{path} is {width}x{height}, and its listed points lie outside it. "
            "Use the images at their published size."
        )
    return Sample(image, kind=Kind.ORDINAL, benchmark="diw", meta={"pairs": [pair]})
