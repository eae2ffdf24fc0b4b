"""Imports a folder of dumps into a dataset."""

import os
import threading
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from playdepth.capture.importers import FORMATS
from playdepth.capture.importers.dump import Dump, Hints
from playdepth.datasets import DatasetWriter, open_dataset
from playdepth.datasets.checks import find_faults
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
    stored = _stored(writer)
    numbers, handled = _numbers(dumps, stored, writer.done), 0
    suspect: Counter[str] = Counter()
    counting = threading.Lock()

    def convert(index: int) -> None:
        nonlocal handled
        dump, faults = dumps[index], []
        origin = {
            "file": dump.colour.relative_to(source).as_posix(),
            "checksum": zlib.crc32(dump.depth.read_bytes()) if dump.depth.is_file() else None,
        }
        if (dump.colour.name, origin["checksum"]) not in stored:
            sample = dump.read()
            scene = _scene(dump, source)
            writer.write(numbers[index], replace(sample, scene=scene, meta=sample.meta | origin))
            faults = [fault.code for fault in find_faults(sample)]
        with counting:
            suspect.update(faults)
            handled += 1
            if progress:
                progress(handled, len(dumps))

    for_each(convert, range(len(dumps)))
    return suspect


def _scene(dump: Dump, source: Path) -> str:
    """A recording is one scene: the folder that holds both of a frame's files."""
    folder = Path(os.path.commonpath([dump.colour.parent, dump.depth.parent]))
    name = folder.relative_to(source.parent).as_posix()
    fits = len(quote(name, safe="")) <= _LONGEST_SCENE
    return name if fits else f"{name[-12:]}-{zlib.crc32(name.encode()):08x}"


def _stored(writer: DatasetWriter) -> dict[tuple[str, int], int]:
    """Each frame's number by its name and content, so a source may grow or move between runs."""
    earlier = open_dataset(writer.folder)
    frames = (earlier.read(index, layers=set()) for index in range(len(earlier)))
    return {(Path(f.meta["file"]).name, f.meta["checksum"]): int(f.name) for f in frames}


def _numbers(dumps: list[Dump], stored: dict[tuple[str, int], int], taken: set[int]) -> list[int]:
    """For each dump, should it be new: the gap that a killed run left for it, or else the end."""
    places = {dump.colour.name: index for index, dump in enumerate(dumps)}
    offsets = [number - places[name] for (name, _), number in stored.items() if name in places]
    end = max(taken, default=-1) + 1
    start = offsets[-1] if offsets else end
    gaps = {number for number in range(max(start, 0), end) if number not in taken}
    return [start + index if start + index in gaps else end + index for index in range(len(dumps))]
