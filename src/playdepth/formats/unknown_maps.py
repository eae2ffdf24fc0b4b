"""A depth map from any tool, whose file may not say what its numbers mean."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from playdepth.formats import tone
from playdepth.formats.images import open_image
from playdepth.formats.maps import INVERSE_KEY, read_samples, without_holes
from playdepth.geometry import Kind
from playdepth.geometry.arrays import Map
from playdepth.geometry.scaling import depth_from_inverse
from playdepth.runtime.errors import InputError
from playdepth.runtime.notes import Note

type Meaning = Literal["metres", "millimetres", "relative", "inverse"]

_WORDS = {
    "metres": "metres",
    "millimetres": "millimetres",
    "relative": "relative depth, where larger is farther",
    "inverse": "inverse depth, where larger is nearer",
}
_SKY = 1e9
"""Renderers write 1e10 where a ray hits nothing."""
_BLACK = 0.1
"""The nearness of a picture's black, where its white is 1. It is the farthest thing, not sky."""


def read_unknown_map(path: Path, meaning: Meaning | None = None) -> tuple[Map, Kind, Note]:
    """Depth, its kind, and a note on how the file was read."""
    stored = _one_channel(read_samples(path), path)
    recorded = _recorded_tone(path) if meaning in (None, "inverse") else None
    advice = "" if meaning else " --depth-is sets that."
    meaning = meaning or ("inverse" if recorded else _likely_meaning(stored, path))
    text = f"The map was read as {_WORDS[meaning]}.{advice}"
    note = Note(text, "own-depth", meaning=meaning)
    if meaning == "inverse":
        return depth_from_inverse(_nearness(stored, recorded)), Kind.AFFINE_INVERSE, note
    if meaning == "relative" and stored.itemsize == 1:  # a picture in which white is far
        return _BLACK + (1 - _BLACK) * stored / np.float32(255), Kind.ORDINAL, note
    depth = without_holes(stored) / np.float32(1000 if meaning == "millimetres" else 1)
    depth[depth <= 0] = np.nan
    depth[depth >= _SKY] = np.inf
    if not np.isfinite(depth).any():
        raise InputError(f"{path} holds no positive depth. Check the file, or give --depth-is.")
    return depth, Kind.SCALE if meaning == "relative" else Kind.METRIC, note


def _one_channel(stored: np.ndarray, path: Path) -> np.ndarray:
    if stored.ndim == 2:
        return stored
    if len(stored) == 1:  # a network's batch of one
        return stored[0]
    channels = stored[..., :3].astype(np.float32)
    noise = 4 if stored.itemsize == 1 else 0  # from compression
    if not np.allclose(channels, channels[..., :1], atol=noise, equal_nan=True):
        raise InputError(f"{path} is a colour picture. Give the grey file that holds the values.")
    return stored[..., 0]


def _recorded_tone(path: Path) -> tone.Tone | None:
    """From the text of our own `inverse.png` and `grey.png`."""
    if path.suffix.lower() != ".png":
        return None
    with open_image(path) as picture:
        text = picture.info.get(tone.TEXT_KEY) or picture.info.get(INVERSE_KEY) or ""
        numbers = [float(word) for word in text.split()]
    return tone.Tone(*numbers) if len(numbers) in (2, 3) else None


def _likely_meaning(stored: np.ndarray, path: Path) -> Meaning:
    if stored.itemsize == 1 or re.search(r"(?<![a-z])(disp|disparity|inverse)(?![a-z])", path.stem):
        return "inverse"
    if stored.dtype.kind == "f":
        return "relative"
    if not np.any(stored % 257):  # 8 bits, as a paint program widens them
        return "inverse"
    # A network's map is stretched up to white. A sensor's stops short, but for its holes.
    return "inverse" if np.any((stored > 65_000) & (stored < 65_535)) else "millimetres"


def _nearness(stored: np.ndarray, recorded: tone.Tone | None) -> Map:
    if stored.dtype.kind == "f":
        nearness = np.where(np.isfinite(stored), stored, np.nan).astype(np.float32)
    else:
        levels = np.divide(stored, np.iinfo(stored.dtype).max, dtype=np.float32)
        stretched = tone.Tone(_BLACK * float(levels.max() or 1), 1)
        nearness = (recorded or stretched).nearness(levels)
    known = nearness[np.isfinite(nearness)]
    if (known < 0).any():  # the shift is unknown anyway, so take one that leaves all in front
        return nearness - known.min() + _BLACK * np.ptp(known)
    return nearness
