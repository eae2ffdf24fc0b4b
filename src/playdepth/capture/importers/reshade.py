"""ReShade's "linear" depth, which is a z-buffer bent by a made-up far plane, and not metres."""

from functools import partial
from pathlib import Path

import numpy as np

from playdepth.capture.importers.dump import Dump, Hints, find_pairs, make_sample, read_values
from playdepth.capture.importers.raw import check_range, stated_buffer
from playdepth.core.sample import Sample
from playdepth.geometry import Kind
from playdepth.geometry.zbuffer import ZBuffer
from playdepth.runtime.errors import InputError

HINTS = ("near", "far", "bottom_up", "fov", "reshade_far")
DEFAULT_FAR_SETTING = 1000.0


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    pairs = find_pairs(source)
    first = np.nan_to_num(read_values(pairs[0][1]))
    surfaces = first[(first > 0) & (first < 1)]
    if surfaces.size and (np.median(surfaces) > 0.9 or (first == 0).mean() > 0.01):
        raise InputError(
            f"{pairs[0][1]} looks like a plain z-buffer, not ReShade's linear depth. "
            "Read it with: playdepth import raw"
        )
    buffer, kind = stated_buffer(hints, True, notes)
    return [Dump(*pair, partial(_read, *pair, buffer, kind, hints)) for pair in pairs]


def _read(colour: Path, depth: Path, buffer: ZBuffer, kind: Kind, hints: Hints) -> Sample:
    linear = check_range(depth, read_values(depth)).astype(np.float64)
    setting = hints.reshade_far or DEFAULT_FAR_SETTING
    # ReShade writes L = b / (F - b (F - 1)) for the unreversed buffer b. This is 1 - b.
    nearness = (1 - linear) / (1 + linear * (setting - 1))
    return make_sample(
        colour, buffer.depth(nearness[::-1] if hints.bottom_up else nearness), kind, hints.fov
    )
