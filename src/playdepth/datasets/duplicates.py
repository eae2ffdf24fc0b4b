"""Finding frames that nearly repeat an earlier one, without comparing every pair."""

import zlib
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from playdepth.core.sample import Sample
from playdepth.geometry.arrays import Map

DEPTH_TOLERANCE = 0.03
"""In log depth, as a root mean square over a thumbnail."""
GREY_TOLERANCE = 0.15
"""In standard deviations of the picture's brightness, likewise."""

_THUMBNAIL = (16, 12)
_LOG_REACH = 1.0
"""Depth this far from the median is clipped, or the sky's outline would outweigh the rest."""


class Signature(NamedTuple):
    thumbnail: Map
    """(2, 12, 16): depth and brightness in units of their tolerances."""
    view: str
    checksum: int


def signature(sample: Sample) -> Signature:
    stride = max(1, sample.left.shape[1] // 128)
    picture = np.ascontiguousarray(sample.left[::stride, ::stride])
    grey = _shrink(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    grey = (grey - grey.mean()) / (grey.std() + 1)
    depth = np.zeros_like(grey)
    if (values := sample.disparity if sample.depth is None else sample.depth) is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(values[::stride, ::stride])
        known = logs[np.isfinite(logs)]
        middle = float(np.median(known)) if known.size else 0.0
        depth = middle + _shrink(np.nan_to_num(logs - middle).clip(-_LOG_REACH, _LOG_REACH))
    thumbnail = np.stack([depth / DEPTH_TOLERANCE, grey / GREY_TOLERANCE])
    return Signature(thumbnail, sample.view, zlib.crc32(picture.data))


class SeenFrames:
    """The frames so far. Relit copies, which share a `view`, may be alike but not identical."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, ...], list[tuple[str, Signature]]] = defaultdict(list)

    def add(self, name: str, new: Signature) -> str | None:
        """The name of an earlier frame that this one nearly repeats; else None, and it is kept."""
        # A mean over half a thumbnail differs between near-duplicates by less than 2. So with
        # cells 4 wide, only the two nearest cells along each axis can hold one.
        depth, grey = new.thumbnail
        halves = depth[:6], depth[6:], depth[:, :8], grey[:6], grey[:, :8]
        place = np.array([half.mean() for half in halves]) / 4
        nearest = np.floor(place - 0.5).astype(int).tolist()
        for cell in product(*((low, low + 1) for low in nearest)):
            for earlier, old in self._cells.get(cell, ()):
                if _repeats(new, old):
                    return earlier
        self._cells[tuple(np.floor(place).astype(int).tolist())].append((name, new))
        return None


def _repeats(new: Signature, old: Signature) -> bool:
    if new.view and new.view == old.view:
        return new.checksum == old.checksum
    difference = (new.thumbnail - old.thumbnail).ravel()
    return bool(difference @ difference < new.thumbnail[0].size)


def _shrink(values: np.ndarray) -> Map:
    return cv2.resize(values.astype(np.float32), _THUMBNAIL, interpolation=cv2.INTER_AREA)
