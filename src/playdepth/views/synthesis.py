"""The view synthesiser: a photo as a camera that has moved, without turning, would see it.

A pixel's new row depends only on its row and its nearness, and likewise its column. So nearness is
warped along columns and then along rows (relief texture mapping, Oliveira et al. 2000). It then
tells each new pixel where to look in the photo or, if it was uncovered, in the background.
"""

from typing import NamedTuple

import cv2
import numpy as np

from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.kernels import kernel
from playdepth.views.background import Background, Relief, is_jump

_TINY = np.float32(1e-30)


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
        self._image, self._camera = image, camera
        self._relief = Relief.of(nearness, image)
        self._background = Background.behind(image, self._relief).image

    def view(self, move: Move) -> Image:
        """Every pixel has a colour."""
        camera, (nearness, least) = self._camera, self._relief
        across = _Axis.of(move, camera.cx, camera.fx * move.right)
        down = _Axis.of(move, camera.cy, camera.fy * move.down)
        if move.down or move.forward or move.zoom != 1:
            nearness = cv2.transpose(_warp(cv2.transpose(nearness), down, least))
        nearness = _warp(nearness, across, least)
        columns, rows = _look_back(nearness, across, down)
        view = cv2.remap(self._image, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        _paint_uncovered(view, nearness, columns, rows, self._background)
        _soften_outlines(view, nearness, least)
        return view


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
    for y in range(len(nearness)):
        row, out = nearness[y], warped[y]
        out[:] = -np.inf
        for x in range(width):
            places[x] = _forth(np.float32(x), abs(row[x]), axis)
        half = axis.scale / np.float32(2)
        for x in range(width - 1):
            start, stop, first, second = places[x], places[x + 1], row[x], row[x + 1]
            near, far = max(abs(first), abs(second)), min(abs(first), abs(second))
            if is_jump(near, far, least):
                _draw(out, start, start + half, first, first)
                _draw(out, stop - half, stop, second, second)
                _draw(out, start, stop, -far - _TINY, -far - _TINY)
            elif min(first, second) < 0:
                _draw(out, start, stop, -abs(first) - _TINY, -abs(second) - _TINY)
            else:
                _draw(out, start, stop, first, second)
        # Past the photo's border there is only its mirror image, for want of anything better.
        for x in range(width):
            if out[x] == -np.inf:
                out[x] = row[0] if x < places[0] else row[-1]
    return warped


@kernel(inline="always")
def _draw(line: Map, start: float, stop: float, first: float, last: float) -> None:
    """A ramp over the pixels from `start` up to `stop`, wherever it beats what is there."""
    for x in range(max(int(np.ceil(start)), 0), min(int(np.ceil(stop)), len(line))):
        value = first + (last - first) * (np.float32(x) - start) / (stop - start)
        line[np.uintp(x)] = max(line[np.uintp(x)], value)


@kernel
def _look_back(nearness: Map, across: _Axis, down: _Axis) -> tuple[Map, Map]:
    columns, rows = np.empty_like(nearness), np.empty_like(nearness)
    for y in range(nearness.shape[0]):
        for x in range(nearness.shape[1]):
            columns[y, x] = _back(np.float32(x), abs(nearness[y, x]), across)
            rows[y, x] = _back(np.float32(y), abs(nearness[y, x]), down)
    return columns, rows


@kernel
def _paint_uncovered(
    view: Image, nearness: Map, columns: Map, rows: Map, background: Image
) -> None:
    height, width = nearness.shape
    for y in range(height):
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
            for x in range(len(beside)):
                first, second = abs(here[x]), abs(beside[x])
                jumps[x] = is_jump(max(first, second), min(first, second), least)
            for x in range(len(beside)):
                if jumps[x]:
                    one, other = view[y, x], view[y + down, x + across]
                    for channel in range(3):
                        share = int((np.int64(other[channel]) - np.int64(one[channel])) / 6)
                        one[channel] += share
                        other[channel] -= share
