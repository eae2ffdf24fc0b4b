"""Depth in the Wild: DIW_test.csv, which gives the order of two points in each image."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playdepth.core.sample import Sample
from playdepth.datasets.dataset import Entry, Layers
from playdepth.datasets.layouts.tree import Tree
from playdepth.formats.documents import read_list
from playdepth.formats.images import read_image
from playdepth.geometry import Kind
from playdepth.runtime.errors import InputError

_MAX_PATH_BYTES = 255
_SEPARATORS = ',;\t" '  # spreadsheets choose their own, and pad the lines that hold a path
_ORDERS = {">": 1, "<": -1}


def find(tree: Tree) -> Iterator[Entry]:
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
            yield Entry(f"{folder}/{path.stem}", path.stem, partial(_load, path, pair))


def _entries(path: Path) -> Iterator[tuple[str, list[int]]]:
    """Each image with [row A, column A, row B, column B, 1 if A is farther else -1], from 0."""
    rows = ((n, row) for n, line in read_list(path) if (row := line.strip(_SEPARATORS)))
    for number, image in rows:
        number, points = next(rows, (number + 1, ""))
        pair = _pair(points)
        if pair is None or "\0" in image or len(image.encode()) > _MAX_PATH_BYTES:
            raise InputError(
                f"{path}, line {number}, should be 'row, column, row, column, < or >' after a "
                f"line with an image's path, not {points[:40]!r}. Mend it there."
            )
        yield image, pair


def _pair(line: str) -> list[int] | None:
    cells = [cell.strip('" ') for cell in re.split(r"[,;\t]", line)]
    try:
        positions, order = [float(cell) for cell in cells[:4]], _ORDERS[cells[4]]
    except ValueError, LookupError:
        return None
    whole = all(position.is_integer() for position in positions)
    return [*(int(position) - 1 for position in positions), order] if whole else None


def _load(path: Path, pair: list[int], layers: Layers) -> Sample:
    image = read_image(path)
    height, width = image.shape[:2]
    if min(pair[:4]) < 0 or max(pair[0], pair[2]) >= height or max(pair[1], pair[3]) >= width:
        raise InputError(
            f"{path} is {width}x{height}, and its listed points lie outside it. "
            "Use the images at their published size."
        )
    return Sample(image, kind=Kind.ORDINAL, benchmark="diw", meta={"pairs": [pair]})
