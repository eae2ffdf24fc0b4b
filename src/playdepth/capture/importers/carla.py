"""CARLA's depth camera: z over 1000 m, in the 24 bits of a picture's red, green and blue."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from playdepth.capture.importers.dump import Dump, Hints, find_pairs, make_sample
from playdepth.core.sample import Sample
from playdepth.formats.maps import read_png_samples
from playdepth.geometry import Kind
from playdepth.runtime.errors import InputError

HINTS = ("fov",)
DEFAULT_FOV = 90.0
FAR = 1000.0
_FULL_SCALE = 2**24 - 1


def find(source: Path, hints: Hints, notes: list[str]) -> list[Dump]:
    if hints.fov is None:
        notes.append(f"Assumed CARLA's default field of view, {DEFAULT_FOV:g} degrees: see --fov.")
    fov = hints.fov or DEFAULT_FOV
    return [Dump(*pair, partial(_read, *pair, fov)) for pair in find_pairs(source)]


def _read(colour: Path, depth: Path, fov: float) -> Sample:
    code = read_png_samples(depth) if depth.suffix.lower() == ".png" else None
    if code is None or code.ndim != 3 or code.dtype != np.uint8 or _is_grey(code):
        raise InputError(
            f"{depth} is not CARLA's raw depth. Save it as PNG with ColorConverter.Raw: "
            "the grey forms keep only 8 bits."
        )
    value = cv2.cvtColor(code, cv2.COLOR_RGB2RGBA).view("<i4")[..., 0] & _FULL_SCALE
    metres = np.multiply(value, FAR / _FULL_SCALE, dtype=np.float32)
    metres[value == _FULL_SCALE] = np.inf
    return make_sample(colour, metres, Kind.METRIC, fov)


def _is_grey(code: np.ndarray) -> bool:
    red, green, blue = code.transpose(2, 0, 1)
    return np.array_equal(red, green) and np.array_equal(red, blue) and bool(red.min() < 255)
