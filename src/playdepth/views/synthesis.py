"""The view synthesiser: a photo as a camera that has moved, without turning, would see it.

A pixel's new row depends only on its row and its nearness, and likewise its column. So nearness is
warped along columns and then along rows (relief texture mapping, Oliveira et al. 2000). It then
tells each new pixel where to look in the photo or, if it was uncovered, in the background.
"""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError
from playdepth.runtime.kernels import kernel
from playdepth.views.background import Background, Relief, is_jump, mark_jumps

MAX_SIDE = 32_000
"""OpenCV samples no larger image."""

_HALF = np.float32(0.5)
_TINY = np.float32(1e-30)
"""Makes the sky's nearness of 0 negative too."""


class Move(NamedTuple):
    """Where the camera goes, in its own axes and in the depth's unit."""

    right: float = 0.0
    down: float = 0.0
    forward: float = 0.0
    pivot: float = 0.0
    """The nearness that stays in place: the picture is shifted and scaled to hold it."""
    zoom: float = 1.0


class _Axis(NamedTuple):
    """A move's effect along the rows, or along the columns."""

    centre: np.float32
    parallax: np.float32
    """Pixels for each unit of nearness."""
    forward: np.float32
    scale: np.float32
    shift: np.float32

    @classmethod
    def of(cls, move: Move, centre: float, parallax: float) -> _Axis:
        scale = move.zoom * (1 - move.forward * move.pivot)
        shift = centre + move.zoom * parallax * move.pivot
        return cls(*map(np.float32, (centre, parallax, move.forward, scale, shift)))


class Synthesiser:
    """Fills the background once, and then gives any number of views. Threads may share it."""

    def __init__(self, image: Image, nearness: Map, camera: Camera) -> None:
        if max(image.shape) > MAX_SIDE:
            raise InputError(f"Views are made up to {MAX_SIDE} pixels a side. Shrink the image.")
        self._image = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)  # it samples twice as fast
        self._camera, self._relief = camera, Relief.of(nearness, image)
        self._background = Background.behind(image, self._relief).image

    @cached_property
    def _columns(self) -> Map:
        return np.asarray(cv2.transpose(self._relief.nearness))

    def view(self, move: Move) -> Image:
        """Every pixel has a colour."""
        camera, (nearness, least) = self._camera, self._relief
        across = _Axis.of(move, camera.cx, camera.fx * move.right)
        down = _Axis.of(move, camera.cy, camera.fy * move.down)
        height, width = nearness.shape
        view, warped = np.empty((height, width, 3), np.uint8), np.empty_like(nearness)
        if move.down or move.forward or move.zoom != 1:
            for band in _bands(width):
                warped[:, band] = cv2.transpose(_warp(self._columns[band], down, least))
            nearness = warped
        for band in _bands(height):
            warped[band] = _warp(nearness[band], across, least)
            columns, rows = _look_back(warped[band], band.start, across, down)
            seen = cv2.remap(self._image, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
            view[band] = cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB)
            _paint_uncovered(view[band], warped[band], columns, rows, self._background)
        _soften_outlines(view, warped, least)
        return view


def _bands(count: int) -> list[slice]:
    """Few enough lines at a time to stay in the processor's cache."""
    return [slice(first, first + 32) for first in range(0, count, 32)]


@kernel
def _forth(place: float, nearness: float, axis: _Axis) -> np.float32:
    # What the camera has passed would turn over, so it stays just ahead.
    ahead = max(np.float32(1) - axis.forward * nearness, np.float32(0.05))
    return (place - axis.centre - axis.parallax * nearness) * axis.scale / ahead + axis.shift


@kernel
def _back(place: float, nearness: float, axis: _Axis) -> np.float32:
    ahead = max(np.float32(1) - axis.forward * nearness, np.float32(0.05))
    return (place - axis.shift) * ahead / axis.scale + axis.centre + axis.parallax * nearness


@kernel
def _warp(nearness: Map, axis: _Axis, least: float) -> Map:
    """Move each row's nearness along it. What is uncovered takes the far side's, made negative.

    So the largest value wins: anything seen beats a guess, and the farthest guess beats the others.
    """
    width = nearness.shape[1]
    warped, places = np.empty_like(nearness), np.empty(width, np.float32)
    targets, values = np.empty(width, np.int32), np.empty(width, np.float32)
    for y in range(len(nearness)):
        row, out = nearness[y], warped[y]
        for x in range(width):
            out[x], places[x] = -np.inf, _forth(np.float32(np.int32(x)), abs(row[x]), axis)
        _plain_spans(row, places, least, targets, values)
        for x in range(width - 1):
            if targets[x] >= 0:
                target = np.uintp(targets[x])
                out[target] = max(out[target], values[x])
            else:
                _span(out, places[x], places[x + 1], row[x], row[x + 1], least)
        # Past the photo's border there is only its mirror image, for want of anything better.
        start, first, last = places[0], row[0], row[-1]
        for x in range(width):
            border = first if np.float32(np.int32(x)) < start else last
            out[x] = border if out[x] == -np.inf else out[x]
    return warped


@kernel
def _plain_spans(
    row: Map, places: Map, least: float, targets: NDArray[np.int32], values: Map
) -> None:
    """Most spans between two pixels are smooth and cover one new pixel. The others get -1.

    This is `_span` for that case, in a form that the processor does many of at once.
    """
    end = np.float32(len(row))
    for x in range(len(row) - 1):
        start, stop, first, second = places[x], places[x + 1], row[x], row[x + 1]
        target, far = np.ceil(start), min(first, second)
        plain = (np.ceil(stop) - target == np.float32(1)) & (target < end) & (far >= np.float32(0))
        plain &= ~is_jump(max(first, second), far, least)
        targets[x] = np.int32(max(target, np.float32(-1)) if plain else np.float32(-1))
        values[x] = first + (second - first) * (target - start) / (stop - start)


@kernel(inline="always")
def _span(line: Map, start: float, stop: float, first: float, second: float, least: float) -> None:
    """Draw what lies between two neighbours, which land at `start` and `stop`."""
    near, far = max(abs(first), abs(second)), min(abs(first), abs(second))
    if is_jump(near, far, least):
        _draw(line, start, start + _HALF, first, first)
        _draw(line, stop - _HALF, stop, second, second)
        _draw(line, start, stop, -far - _TINY, -far - _TINY)
    elif min(first, second) < 0:
        _draw(line, start, stop, -abs(first) - _TINY, -abs(second) - _TINY)
    else:
        _draw(line, start, stop, first, second)


@kernel(inline="always")
def _draw(line: Map, start: float, stop: float, first: float, last: float) -> None:
    """A ramp over the pixels from `start` up to `stop`, wherever it beats what is there."""
    for x in range(max(int(np.ceil(start)), 0), min(int(np.ceil(stop)), len(line))):
        value = first + (last - first) * (np.float32(x) - start) / (stop - start)
        line[np.uintp(x)] = max(line[np.uintp(x)], value)


@kernel
def _look_back(nearness: Map, top: int, across: _Axis, down: _Axis) -> tuple[Map, Map]:
    columns, rows = np.empty_like(nearness), np.empty_like(nearness)
    for y in range(nearness.shape[0]):
        for x in range(nearness.shape[1]):
            columns[y, x] = _back(np.float32(np.int32(x)), abs(nearness[y, x]), across)
            rows[y, x] = _back(np.float32(top + y), abs(nearness[y, x]), down)
    return columns, rows


@kernel
def _paint_uncovered(
    view: Image, nearness: Map, columns: Map, rows: Map, background: Image
) -> None:
    height, width = background.shape[:2]
    for y in range(len(view)):
        for x in range(width):
            if nearness[y, x] < 0:
                row = min(max(round(rows[y, x]), 0), height - 1)
                column = min(max(round(columns[y, x]), 0), width - 1)
                for channel in range(3):
                    view[y, x, channel] = background[row, column, channel]


@kernel
def _soften_outlines(view: Image, nearness: Map, least: float) -> None:
    """Outlines on whole pixels would crawl in a clip. So their two sides mix a little."""
    height, width = nearness.shape
    jumps = np.empty(width, np.bool_)
    for y in range(height):
        for down, across in ((0, 1), (1, 0)):
            here, beside = nearness[y], nearness[min(y + down, height - 1), across:]
            found = mark_jumps(here, beside, least, jumps[: len(beside)])
            for x in range(len(beside) if found else 0):
                if jumps[x]:
                    one, other = view[y, x], view[y + down, x + across]
                    for channel in range(3):
                        share = int((np.int64(other[channel]) - np.int64(one[channel])) / 6)
                        one[channel] += share
                        other[channel] -= share
