"""Grand Theft Auto V through GTAVisionExport: colour, a reversed z-buffer and the stencil.

Some of its forks add the game's matrices, which beat its stated planes: in an ObjectList file with
a line of JSON a frame, or in a JSON file a frame.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from playdepth.capture.importers.dump import Dump, Hints, make_sample
from playdepth.capture.importers.gtav_buffers import Files, find_buffers
from playdepth.capture.importers.raw import check_range
from playdepth.core.sample import Sample
from playdepth.formats.listing import list_files
from playdepth.geometry import Camera, Kind
from playdepth.geometry.arrays import Map, Matrix
from playdepth.geometry.zbuffer import ZBuffer
from playdepth.runtime.errors import InputError

HINTS = ("near", "far", "reversed", "fov")
CLASS_NAMES = ("other", "person", "vehicle", "vegetation", "terrain", "unused", "unused", "sky")
"""By the stencil's low three bits. The higher ones are flags."""

_SKY = CLASS_NAMES.index("sky")

# For frames with no matrices: the game's usual camera.
DEFAULT_NEAR, DEFAULT_FAR, DEFAULT_VERTICAL_FOV = 0.15, 10003.814, 50.0


@dataclass(frozen=True)
class _Record:
    projection: Matrix
    world_from_view: Matrix
    conditions: dict[str, Any]
    time: float | None


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    records = dict(
        each for path in list_files(source, {".json"}, recursive=True) for each in _records(path)
    )
    dumps, missing = [], 0
    for files in find_buffers(source):
        record = records.get(files.colour.with_suffix(""))
        missing += record is None
        matrices = record and (record.projection.tolist(), record.world_from_view.round(6).tolist())
        read = partial(_read, files, record, hints)
        dumps.append(
            Dump(files.colour, files.depth, read, files.others, f"{files.page} {matrices}")
        )
    if missing:
        notes.append(f"{missing} frames have no matrices in a JSON file: see --near, --far, --fov.")
    return dumps


def _records(path: Path) -> Iterator[tuple[Path, _Record]]:
    """(picture without its suffix, record). A file may hold many JSON objects in a row."""
    decoder, end = json.JSONDecoder(), 0
    try:
        text = path.read_text(encoding="utf-8-sig")
        while (start := text.find("{", end)) >= 0:
            facts, end = decoder.raw_decode(text, start)
            if "PMatrix" in facts:
                name = PureWindowsPath(facts["Image"]).stem
                matrices = [_matrix(facts[key]["Values"]).T for key in ("PMatrix", "VMatrix")]
                conditions = {"time": facts.get("GameTime")}
                time = facts["GameTime2"] / 1000 if "GameTime2" in facts else None
            elif "proj_matrix" in facts:
                name = path.stem
                matrices = [_matrix(facts[key]) for key in ("proj_matrix", "view_matrix")]
                conditions = {
                    "time": facts.get("timeofday"),
                    "weather": facts.get("currentweather"),
                }
                time = None
            else:
                continue
            if not (matrices[0].diagonal()[:2] > 0).all() or matrices[0][2, 3] <= 0:
                raise ValueError("its projection is not the game's")
            yield (
                path.with_name(name),
                _Record(matrices[0], _matrix(np.linalg.inv(matrices[1])), conditions, time),
            )
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error!r:.120}). Mend it or move it away.") from error


def _matrix(values: Any) -> Matrix:
    return np.asarray_chkfinite(values, np.float64).reshape(4, 4)


def _read(files: Files, record: _Record | None, hints: Hints) -> Sample:
    buffer = ZBuffer(DEFAULT_NEAR, DEFAULT_FAR, reversed=True)
    if record:
        buffer = ZBuffer.from_coefficients(-record.projection[2, 2], record.projection[2, 3])
    backwards = hints.reversed is not False
    buffer = ZBuffer(hints.near or buffer.near, hints.far or buffer.far, backwards)
    if buffer.near >= buffer.far:
        raise InputError(
            f"The near plane, {buffer.near:g} m, must be before the far one: see --far."
        )
    image, stored, stencil = files.read()
    metres = buffer.depth(check_range(files.depth, stored))
    sample = make_sample(files.colour, metres, Kind.METRIC, hints.fov, image)
    if stencil is not None and (stencil.shape != metres.shape or stencil.dtype != np.uint8):
        raise InputError(f"{files.colour} has no 8-bit stencil of its size. Export it again.")
    return replace(
        sample,
        camera=sample.camera or _camera(metres, record),
        classes=None if stencil is None else _classes(stencil, metres),
        # The pages of one file show one view in several weathers.
        view="" if files.page is None else files.colour.stem,
        time=record.time if record else None,
        # The game's camera has y up, and looks along -z.
        pose=record.world_from_view @ np.diag([1, -1, -1, 1]) if record else None,
        meta=record.conditions if record else {},
    )


def _camera(depth: Map, record: _Record | None) -> Camera:
    height, width = depth.shape
    fx = fy = height / 2 / math.tan(math.radians(DEFAULT_VERTICAL_FOV) / 2)
    if record:
        fx, fy = record.projection.diagonal()[:2] * (width / 2, height / 2)
    return Camera(float(fx), float(fy), (width - 1) / 2, (height - 1) / 2, width, height)


def _classes(stencil: np.ndarray, depth: Map) -> np.ndarray:
    classes = stencil & 7
    classes[(classes == _SKY) & np.isfinite(depth)] = 0  # some surfaces leave the stencil alone
    return classes
