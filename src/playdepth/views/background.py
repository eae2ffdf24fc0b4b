"""What lies behind a photo's near things: the far side of each outline, carried on under it.

With the photo, it makes a layered depth image (Shade et al. 1998) of two layers. Depth is handled
as nearness, 1 / depth, in which parallax is linear and the sky is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from playdepth.formats.images import shrunk
from playdepth.geometry.arrays import Image, Map, Mask
from playdepth.geometry.surface import Steps
from playdepth.runtime.kernels import kernel

WORKING_SIDE = 384
"""The background is a guess, so a small one will do."""

_SKY = np.float32(0)
_JUMP = np.float32(0.08)
"""Of the nearer side's nearness. A smaller step is a fold in one surface, and stretches."""
_FRINGE = 2
"""Cells beside an outline whose colour may still be the near thing's."""
_MIRRORED = 24
"""Cells over which the background's mirrored texture fades into its mean colour."""


class Relief(NamedTuple):
    """Nearness with no gaps, and with no pixel hanging between two surfaces."""

    nearness: Map
    least_jump: float
    """Far ground is seen edge-on, so there a jump must also be this large."""

    @classmethod
    def of(cls, nearness: Map, image: Image) -> Relief:
        known = np.isfinite(nearness)
        nearness = np.where(known, np.maximum(nearness, 0), np.float32(0))
        if not known.all():
            nearness = np.where(known, nearness, _farthest_around(nearness, known))
        sample = nearness[::8, ::8]
        typical = float(np.median(sample[sample > 0])) if sample.any() else 1.0
        relief = cls(nearness, float(_JUMP) * typical / 2)
        np.copyto(nearness, cv2.dilate(nearness, None), where=relief.steps().flying())
        reach = max(1, round(max(nearness.shape) / WORKING_SIDE))
        return cls(_claim_fringes(nearness, image, *relief.steps(), reach), relief.least_jump)

    def steps(self) -> Steps:
        return Steps(*_steps(self.nearness, self.least_jump))


class Background(NamedTuple):
    image: Image
    """Of the given image's size, and that image itself where nothing is hidden."""
    nearness: Map
    """At most `WORKING_SIDE` a side."""

    @classmethod
    def behind(cls, image: Image, relief: Relief) -> Background:
        small = shrunk(image, WORKING_SIDE)
        nearness = pooled(relief.nearness, small.shape[:2], cv2.dilate)
        nearness = cv2.dilate(nearness, None, iterations=_FRINGE)
        sources, distance = _flood(nearness, relief.least_jump)
        far, hidden = nearness.take(sources), distance > 0
        colours = spread(small.reshape(-1, 3)[sources], distance == 1)
        mirror, likeness = _mirror(sources, distance, nearness, relief.least_jump)

        size = image.shape[1::-1]
        zoom = np.divide(size, small.shape[1::-1], dtype=np.float32)
        places = cv2.resize((mirror + 0.5) * zoom - 0.5, size)
        textured = cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        weight = cv2.resize(likeness, size)
        filled = cv2.blendLinear(textured, cv2.resize(colours, size), weight, 1 - weight)
        covered = cv2.resize(hidden.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        return cls(cv2.copyTo(filled, covered, image.copy()), far)


@kernel
def is_jump(near: float, far: float, least: float) -> np.bool_:
    """Whether one nearness is in front of the other, and not the same surface."""
    return (near - far > max(np.float32(least), _JUMP * near)) | ((far == _SKY) & (near > _SKY))


def pooled(values: Map, shape: tuple[int, ...], extreme: Callable[..., Map]) -> Map:
    """At a smaller shape. `cv2.dilate` keeps each cell's largest value, `cv2.erode` its least."""
    reach = [-(-old // new) | 1 for old, new in zip(values.shape, shape, strict=True)]
    widened = extreme(values, np.ones(reach, np.uint8))
    return cv2.resize(widened, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def spread(values: np.ndarray, known: Mask) -> np.ndarray:
    """The `known` values, carried smoothly over the rest: pull-push (Gortler et al. 1996)."""
    weight = known.astype(np.float32)[..., None]
    levels = [np.dstack([np.atleast_3d(values) * weight, weight])]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels.pop()
    for level in reversed(levels):
        filled = cv2.pyrUp(filled, dstsize=level.shape[1::-1]) * (1 - level[..., -1:]) / 4 + level
    mean = (filled[..., :-1] / np.maximum(filled[..., -1:], 1e-30)).reshape(values.shape)
    return cv2.convertScaleAbs(mean) if values.dtype == np.uint8 else mean


def _farthest_around(nearness: Map, known: Mask) -> Map:
    """A gap in a map lies mostly beside a near thing, on the surface behind it."""
    shape = shrunk(nearness, WORKING_SIDE, blend=False).shape
    far = cv2.erode(pooled(np.where(known, nearness, np.inf), shape, cv2.erode), None)
    found = far <= nearness.max()
    return cv2.resize(spread(np.where(found, far, 0), found), nearness.shape[::-1])


def _mirror(
    sources: NDArray[np.intp], distance: NDArray[np.int32], nearness: Map, least: float
) -> tuple[Map, Map]:
    """Each cell's mirror image in its outline, as (x, y), and from 0 to 1 how well that serves."""
    height, width = sources.shape
    cells = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    outline = cells.reshape(-1, 2)[sources]
    # A ragged outline would break the texture into shards.
    mirror = cells + 2 * cv2.GaussianBlur(outline - cells, None, 1.5)
    there = cv2.remap(nearness, mirror, None, cv2.INTER_NEAREST, None, cv2.BORDER_REFLECT)
    far = nearness.take(sources)
    alike = (np.abs(there - far) <= 2 * np.maximum(least, _JUMP * far)).astype(np.float32)
    fade = np.clip(1.5 - 1.5 * distance / _MIRRORED, 0, 1, dtype=np.float32)
    return mirror, cv2.blur(cv2.erode(alike, None), (3, 3)) * fade


@kernel
def _steps(nearness: Map, least: float) -> tuple[Mask, Mask]:
    height, width = nearness.shape
    across, down = np.empty((height, width - 1), np.bool_), np.empty((height - 1, width), np.bool_)
    for y in range(height):
        mark_jumps(nearness[y, :-1], nearness[y, 1:], least, across[y])
        if y:
            mark_jumps(nearness[y - 1], nearness[y], least, down[y - 1])
    return across, down


@kernel
def mark_jumps(first: Map, second: Map, least: float, jumps: Mask) -> bool:
    """Compare two lines of nearness, whatever their signs. Returns whether there is any jump."""
    found = False
    for x in range(len(jumps)):
        one, other = abs(first[x]), abs(second[x])
        jumps[x] = jump = is_jump(max(one, other), min(one, other), least)
        found |= jump
    return found


@kernel
def _claim_fringes(nearness: Map, image: Image, across: Mask, down: Mask, reach: int) -> Map:
    """Give a near thing the pixels beside it that have its tint, or they stay behind as a ghost."""
    height, width = nearness.shape
    claimed = nearness.copy()
    for jumps, next_y, next_x in ((across, 0, 1), (down, 1, 0)):
        for y, x in zip(*np.nonzero(jumps)):  # noqa: B905, which Numba lacks
            dy, dx = next_y, next_x
            if nearness[y, x] < nearness[y + dy, x + dx]:
                y, x, dy, dx = y + dy, x + dx, -dy, -dx
            far_y, far_x = y + dy * (reach + 1), x + dx * (reach + 1)
            if not (0 <= far_y < height and 0 <= far_x < width):
                continue
            for step in range(1, reach + 1):
                v, u = y + dy * step, x + dx * step
                if not _is_tinted(image[v, u], image[y, x], image[far_y, far_x]):
                    break
                claimed[v, u] = max(claimed[v, u], nearness[y, x])
    return claimed


@kernel
def _is_tinted(colour: Image, near: Image, far: Image) -> bool:
    """Whether a colour lies a quarter of the way from `far` to `near`, by more than noise."""
    along = whole = 0.0
    for channel in range(3):
        contrast = float(near[channel]) - float(far[channel])
        along += contrast * (float(colour[channel]) - float(far[channel]))
        whole += contrast * contrast
    return along > whole / 4 + 50


@kernel
def _flood(nearness: Map, least: float) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """From the far side of each jump, breadth first, under all that is in front of it.

    Returns the flat index of the cell that each cell hides, or else its own, and the steps to it.
    """
    height, width = nearness.shape
    flat = nearness.ravel()
    sources, distance = np.arange(flat.size), np.zeros(flat.size, np.int32)
    # Every cell starts as its own source, and joins the queue again when a flood reaches it.
    queue = np.concatenate((sources, sources))
    head, tail = 0, flat.size
    while head < tail:
        cell, starting = queue[head], head < flat.size
        head += 1
        y, x = divmod(cell, width)
        for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            if not (0 <= y + down < height and 0 <= x + across < width):
                continue
            beside, source = cell + down * width + across, cell if starting else sources[cell]
            if distance[beside] or not is_jump(flat[beside], flat[source], least):
                continue
            if starting:  # a blurred outline is a slope, and the background lies at its foot
                for back in range(1, 2 * _FRINGE + 1):
                    v, u = y - back * down, x - back * across
                    inside = 0 <= v < height and 0 <= u < width
                    if not (inside and is_jump(flat[source], nearness[v, u], least)):
                        break
                    source = v * width + u
            sources[beside], distance[beside] = source, 1 if starting else distance[cell] + 1
            queue[tail] = beside
            tail += 1
    return sources.reshape(height, width), distance.reshape(height, width)
