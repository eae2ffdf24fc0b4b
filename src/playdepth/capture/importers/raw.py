"""Z-buffers as the graphics card held them, with planes that the user states."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from playdepth.capture.importers.dump import (
    BARE_SUFFIXES,
    Dump,
    Hints,
    find_pairs,
    make_sample,
    read_values,
)
from playdepth.core.sample import Sample
from playdepth.formats.images import open_image
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map
from playdepth.geometry.zbuffer import ZBuffer
from playdepth.runtime.errors import InputError

HINTS = ("near", "far", "reversed", "bottom_up", "fov")


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    pairs = find_pairs(source)
    backwards = hints.reversed
    if backwards is None:
        # Anything beyond twice the near plane lies in the far half of the values.
        middle = float(np.median(np.nan_to_num(_read_buffer(*pairs[0]))))
        if 0.2 < middle < 0.8:
            raise InputError(
                f"Cannot tell which way {pairs[0][1]} runs: its median is {middle:.2f}. "
                "Give --reversed if near surfaces store 1, or else --no-reversed."
            )
        backwards = middle < 0.5
        direction = "reversed" if backwards else "standard"
        notes.append(f"Read as {direction} Z, because the first median is {middle:.4f}.")
    buffer, kind = stated_buffer(hints, backwards, notes)
    return [Dump(*pair, partial(_read, *pair, buffer, kind, hints)) for pair in pairs]


def stated_buffer(hints: Hints, backwards: bool, notes: list[str]) -> tuple[ZBuffer, Kind]:
    if hints.near is None:
        if hints.far is not None:
            raise InputError("--far means nothing without --near. Give both.")
        notes.append("Depth is relative. Give --near and --far, in metres, to store metres.")
        return ZBuffer(1.0, reversed=backwards), Kind.AFFINE_INVERSE
    if hints.far is None:
        notes.append("The far plane was taken to be infinite. If it is not, give --far.")
    return ZBuffer(hints.near, hints.far or math.inf, backwards), Kind.METRIC


def check_range(path: Path, stored: Map) -> Map:
    if ((stored < 0) | (stored > 1)).mean() > 0.01:
        raise InputError(
            f"{path} has values from {np.nanmin(stored):g} to {np.nanmax(stored):g}, but a "
            "z-buffer runs from 0 to 1. If they are distances, open_dataset reads them as they are."
        )
    return stored


def _read(colour: Path, depth: Path, buffer: ZBuffer, kind: Kind, hints: Hints) -> Sample:
    stored = _read_buffer(colour, depth)
    return make_sample(
        colour, buffer.depth(stored[::-1] if hints.bottom_up else stored), kind, hints.fov
    )


def _read_buffer(colour: Path, depth: Path) -> Map:
    if depth.suffix.lower() not in BARE_SUFFIXES:
        return check_range(depth, read_values(depth))
    with open_image(colour) as picture:
        width, height = picture.size
    # R32 has 4 bytes a pixel and R32G8X24 has 8, the float first. Rows may be padded.
    pitch, rest = divmod(depth.stat().st_size, 4 * height)
    step = pitch // width
    if rest or step not in (1, 2) or pitch - step * width > 64:
        raise InputError(
            f"{depth} is not {width}x{height} 32-bit floats, with 4 or 8 bytes a pixel. "
            "Check that it belongs to this picture, or convert it to .npy."
        )
    rows = np.fromfile(depth, "<f4").reshape(height, pitch)
    return check_range(depth, rows[:, : step * width : step])
