"""Grand Theft Auto V through GTAVisionExport: colour, a reversed z-buffer and the stencil.

One form has float TIFFs and an ObjectList file with a line of JSON a frame. The other has
16-bit PNGs and a JSON file a frame. Both give the game's matrices, which beat its stated planes.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from playdepth.capture.importers.dump import Dump, Hints, make_sample, read_values
from playdepth.capture.importers.pairing import find_pairs
from playdepth.capture.importers.raw import check_range
from playdepth.core.sample import Sample
from playdepth.formats.images import open_image
from playdepth.formats.listing import IMAGE_SUFFIXES, list_files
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


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    pairs = find_pairs(source, IMAGE_SUFFIXES)
    records = dict(
        each for path in list_files(source, {".json"}, recursive=True) for each in _records(path)
    )
    stencils = {path.with_suffix(""): path for path in list_files(source, recursive=True)}
    dumps = []
    for colour, depth in pairs:
        stencil = stencils.get(colour.with_name(f"{colour.stem}-stencil"))
        record = records.get(colour.with_suffix(""))
        dumps.append(Dump(colour, depth, partial(_read, colour, depth, stencil, record, hints)))
    if missing := sum(colour.with_suffix("") not in records for colour, _ in pairs):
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
            elif "proj_matrix" in facts:
                name = path.stem
                matrices = [_matrix(facts[key]) for key in ("proj_matrix", "view_matrix")]
                conditions = {
                    "time": facts.get("timeofday"),
                    "weather": facts.get("currentweather"),
                }
            else:
                continue
            if not (matrices[0].diagonal()[:2] > 0).all() or matrices[0][2, 3] <= 0:
                raise ValueError("its projection is not the game's")
            yield (
                path.with_name(name),
                _Record(matrices[0], _matrix(np.linalg.inv(matrices[1])), conditions),
            )
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error!r:.120}). Mend it or move it away.") from error


def _matrix(values: Any) -> Matrix:
    return np.asarray_chkfinite(values, np.float64).reshape(4, 4)


def _read(
    colour: Path, depth: Path, stencil: Path | None, record: _Record | None, hints: Hints
) -> Sample:
    buffer = ZBuffer(DEFAULT_NEAR, DEFAULT_FAR, reversed=True)
    if record:
        buffer = ZBuffer.from_coefficients(-record.projection[2, 2], record.projection[2, 3])
    backwards = hints.reversed is not False
    buffer = ZBuffer(hints.near or buffer.near, hints.far or buffer.far, backwards)
    metres = buffer.depth(check_range(depth, read_values(depth)))
    sample = make_sample(colour, metres, Kind.METRIC, hints.fov)
    return replace(
        sample,
        camera=sample.camera or _camera(metres, record),
        classes=_read_classes(stencil, metres) if stencil else None,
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


def _read_classes(path: Path, depth: Map) -> np.ndarray:
    with open_image(path) as picture:
        stencil = np.asarray(picture)
    if stencil.shape != depth.shape or stencil.dtype != np.uint8:
        raise InputError(f"{path} is not an 8-bit stencil of the depth's size. Export it again.")
    classes = stencil & 7
    classes[(classes == _SKY) & np.isfinite(depth)] = 0  # some surfaces leave the stencil alone
    return classes
