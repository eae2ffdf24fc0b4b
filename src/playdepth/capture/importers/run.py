"""Imports a folder of dumps into a dataset."""

import itertools
import os
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2
import numpy as np

from playdepth.capture.importers import FORMATS
from playdepth.capture.importers.dump import Dump, Hints
from playdepth.datasets import Dataset, DatasetWriter, open_dataset
from playdepth.datasets.checks import find_faults
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError
from playdepth.runtime.threads import for_each

_LONGEST_SCENE = 150  # it becomes part of a file's name
_ALIASES = {"gta": "gtav", "gta5": "gtav", "gtavisionexport": "gtav", "zbuffer": "raw"}


@dataclass(frozen=True)
class ImportReport:
    frames: int
    """In the dataset, with those of earlier runs."""
    added: int
    suspect: dict[str, int]
    """Added frames that `inspect` will flag, by fault."""
    notes: list[str]
    """What was assumed or inferred."""


def import_dumps(
    format_name: str,
    source: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    progress: Callable[[int, int], None] | None = None,
    **stated: Any,
) -> ImportReport:
    """Add the frames under `source` that `folder` lacks. `stated` are the fields of `Hints`."""
    name = _ALIASES.get(format_name.lower(), format_name.lower())
    if name not in FORMATS:
        raise InputError(f"There is no format {format_name}. Choose from {', '.join(FORMATS)}.")
    importer, hints = import_module(f"{__package__}.{name}"), Hints(**stated)
    given = {key: value for key, value in asdict(hints).items() if value is not None}
    if unused := [key for key in given if key not in importer.HINTS]:
        raise InputError(f"--{unused[0].replace('_', '-')} does not apply to {name}. Leave it out.")
    source = Path(source).resolve()
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Give the folder that holds the dumps.")
    notes: list[str] = []
    dumps = importer.find(source, hints, notes)
    dumps[0].read()  # wrong options fail here, before the dataset is started with them
    settings = {"source": "import", "format": name, "normals": "from depth"}
    settings |= {key: str(value) for key, value in given.items()}  # JSON has no infinity
    if hasattr(importer, "CLASS_NAMES"):
        settings["classes"] = importer.CLASS_NAMES
    with DatasetWriter(folder, settings) as writer:
        before = len(writer.done)
        suspect = _write(dumps, source, writer, progress)
    return ImportReport(len(writer.done), len(writer.done) - before, dict(suspect), notes)


def _write(
    dumps: list[Dump], source: Path, writer: DatasetWriter, progress: Callable | None
) -> Counter[str]:
    stored = _recognise(dumps, open_dataset(writer.folder))
    numbers, handled = _new_numbers(len(dumps), stored, writer.done), len(stored)
    suspect: Counter[str] = Counter()
    counting = threading.Lock()

    def convert(index: int) -> None:
        nonlocal handled
        dump = dumps[index]
        sample = dump.read()
        origin = {"file": dump.colour.relative_to(source).as_posix(), "digest": dump.digest}
        sample = replace(sample, scene=_scene(dump, source), meta=sample.meta | origin)
        writer.write(numbers[index], sample)
        faults = [fault.code for fault in find_faults(sample)]
        with counting:
            suspect.update(faults)
            handled += 1
            if progress:
                progress(handled, len(dumps))

    for_each(convert, list(numbers))
    return suspect


def _scene(dump: Dump, source: Path) -> str:
    """A recording is one scene: the folder that holds both of a frame's files."""
    folder = Path(os.path.commonpath([dump.colour.parent, dump.depth.parent]))
    name = folder.relative_to(source.parent).as_posix()
    fits = len(quote(name, safe="")) <= _LONGEST_SCENE
    return name if fits else f"{name[-12:]}-{zlib.crc32(name.encode()):08x}"


def _recognise(dumps: list[Dump], dataset: Dataset) -> dict[int, int]:
    """The frame number of each dump that is stored already, by the dump's index.

    A dump is known by its file's name and its content, so a source may grow or move between runs.
    """
    places: dict[tuple[str, str | int], list[int]] = defaultdict(list)
    for place in range(len(dataset)):
        meta = dataset.read(place, layers=()).meta
        places[Path(meta["file"]).name, meta.get("digest") or meta["checksum"]].append(place)
    names, stored = {name for name, _ in places}, {}

    def look_up(index: int) -> None:
        dump, name = dumps[index], dumps[index].colour.name
        if name not in names:
            return
        # Format 1 datasets may hold only a checksum of the depth file: their pictures must tell.
        found = places.get((name, dump.digest)) or [
            place
            for place in places.get((name, zlib.crc32(dump.depth.read_bytes())), ())
            if _shows(dump, dataset.read(place, layers=()).left)
        ]
        if found:
            stored[index] = int(dataset.frames[found[0]].name)

    for_each(look_up, range(len(dumps)))
    return stored


def _shows(dump: Dump, image: Image) -> bool:
    """Whether the dump's picture is this image, with its colour profile applied or not."""
    if np.array_equal(dump.read().left, image):
        return True
    if dump.colour.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        return False
    return np.array_equal(
        cv2.imdecode(np.fromfile(dump.colour, np.uint8), cv2.IMREAD_COLOR_RGB), image
    )


def _new_numbers(count: int, stored: dict[int, int], taken: set[int]) -> dict[int, int]:
    """A number for each other dump: the gap that a killed run left for it, or else the next."""
    end = max(taken, default=-1) + 1
    start = stored[max(stored)] - max(stored) if stored else end
    gaps, after = set(range(end)) - taken, itertools.count(end)
    new = (index for index in range(count) if index not in stored)
    return {index: start + index if start + index in gaps else next(after) for index in new}
