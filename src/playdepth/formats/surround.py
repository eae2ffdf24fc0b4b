"""What frames a picture without being scene: bars, and the dark around a fisheye's circle.

Flatness proves nothing, since a night sky or a backdrop is flat too. The proof is a flat area whose
edge is an exact pair of lines, or an exact circle, that the scene runs up to.
"""

import numpy as np
from numpy.typing import NDArray

from playdepth.geometry.arrays import Image, Mask

_FLAT = 6
"""Grey levels by which noise and compression may move a bar."""
_DARK = 32
"""The most that stray light brightens a fisheye's corners."""
_LINES = 64
"""How many rows or columns are looked at."""
_RINGING = 8
"""Pixels. A codec's ringing stays within one block of an edge."""
_THINNEST = 0.019
"""Of the side, as a 1.85:1 film has on a 16:9 screen. Many cameras leave thinner margins."""
_KEPT_FOR = 15
"""Frames before looking again, since a film's bars may grow."""


class SceneFinder:
    """Finds the scene in one camera's pictures. Bars outlast a shot too dark to show them."""

    def __init__(self) -> None:
        self._mask: Mask | None = None
        self._age = 0

    def __call__(self, image: Image) -> Mask | None:
        kept = self._mask if self._mask is not None and _still_holds(self._mask, image) else None
        self._age += 1
        if kept is None or self._age > _KEPT_FOR:
            found = find_scene(image)
            self._mask, self._age = kept if found is None else found, 0
        return self._mask


def find_scene(image: Image) -> Mask | None:
    """The pixels inside any bars or image circle, or None if there are none, as is usual."""
    if (level := _corner_level(image)) is None:
        return None
    if level <= _DARK and (circle := _image_circle(image, level)) is not None:
        return circle
    rows, columns = inside_bars(image)
    if image[rows, columns].shape == image.shape:
        return None
    mask = np.zeros(image.shape[:2], bool)
    mask[rows, columns] = True
    return mask


def _still_holds(mask: Mask, image: Image) -> bool:
    """Whether a later frame is still flat outside a mask, but for subtitles or a logo."""
    if mask.shape != image.shape[:2]:
        return False
    step = max(1, min(mask.shape) // _LINES)
    outside = image[::step, ::step, 1][~mask[::step, ::step]]
    usual = int(np.bincount(outside, minlength=1).argmax())
    return bool(np.mean(np.abs(outside.astype(np.int16) - usual) <= 2 * _FLAT) > 0.85)


def inside_bars(image: Image) -> tuple[slice, slice]:
    """The rows and the columns between bars of one colour."""
    if _corner_level(image) is None or not _has_flat_sides(image):
        return np.s_[:, :]
    height, width = image.shape[:2]
    colour = np.median(_luma(image[[0, 0, -1, -1], [0, -1, 0, -1]]))

    def contrast(lines: Image) -> NDArray[np.float32]:
        return np.abs(_luma(lines) - colour)

    down = contrast(image[:, :: max(1, width // _LINES)])
    across = contrast(image[:: max(1, height // _LINES)]).T
    (top, bottom), (left, right) = _bars(down), _bars(across)
    if top and left:
        # Bars on all sides look like a box on a backdrop, unless they are black and even.
        proven = colour <= _DARK and abs(top - bottom) <= 2 and abs(left - right) <= 2
    else:
        # Between one pair of bars, the picture reaches the other two sides.
        lines = down if top else across
        proven = _lit_part(lines).shape[1] >= 0.96 * lines.shape[1]
    return np.s_[top : height - bottom, left : width - right] if proven else np.s_[:, :]


def _corner_level(image: Image) -> int | None:
    """The green that all four corners share, if they do. This settles almost every frame."""
    corners = image.item(0, 0, 1), image.item(0, -1, 1), image.item(-1, 0, 1), image.item(-1, -1, 1)
    alike = max(corners) - min(corners) <= 2 * _FLAT
    return max(corners) if alike and min(image.shape[:2]) >= _LINES else None


def _has_flat_sides(image: Image) -> bool:
    """Whether two opposite sides are far flatter than the rest. It spares dim frames a search."""
    level = image.item(0, 0, 1)
    rows, columns = image[:, :: image.shape[1] // 8, 1], image[:: image.shape[0] // 8, :, 1]
    inside = _mean_contrast(rows[:: len(rows) // 8], level)
    sides = rows[:: len(rows) - 1], columns[:, :: columns.shape[1] - 1]
    return inside > _FLAT / 2 and any(
        _mean_contrast(side, level) < max(inside / 4, 1) for side in sides
    )


def _mean_contrast(greens: NDArray[np.uint8], level: int) -> float:
    return int(np.abs(greens.astype(np.int16) - level).sum()) / greens.size


def _luma(pixels: Image) -> NDArray[np.float32]:
    """Codecs smear colour across an edge, but keep this sharp."""
    return np.asarray(pixels @ np.array([0.299, 0.587, 0.114], np.float32))


def _lit_part(contrast: NDArray[np.float32]) -> NDArray[np.float32]:
    """The columns from the first to the last that differ from the bars."""
    lit = np.flatnonzero((contrast > _FLAT).mean(axis=0) > 0.05)
    return contrast[:, lit[0] : lit[-1] + 1] if lit.size else contrast[:, :0]


def _bars(contrast: NDArray[np.float32]) -> tuple[int, int]:
    """The rows in a top and a bottom bar, from how far each pixel is from the bars' colour."""
    count, columns = contrast.shape
    contrast = _lit_part(contrast)
    if contrast.shape[1] < 0.6 * columns:
        return 0, 0
    sides = contrast, contrast[::-1]
    top, bottom = (_bar_edge(side) for side in sides)
    # Where the scene is dark along one bar, the other's thickness tells where it ends.
    top, bottom = top or bottom, bottom or top
    thinner = min(top, bottom)
    if abs(top - bottom) > _RINGING and _is_lit(sides[bottom > top][thinner + 1]):
        top = bottom = thinner
    if max(top, bottom) <= _THINNEST * count:
        return 0, 0
    if count - top - bottom < count / 5 or not 1 / 3 < top / bottom < 3:
        return 0, 0
    for side, edge in zip(sides, (top, bottom), strict=True):
        bar = side[: max(1, edge - _RINGING)]
        if (bar <= _FLAT).mean() < 0.85 or not _is_lit(side[edge + 1]):
            return 0, 0
    return top, bottom


def _is_lit(contrast: NDArray[np.float32]) -> bool:
    return bool((contrast > _FLAT).mean() > 0.05)


def _bar_edge(contrast: NDArray[np.float32]) -> int:
    """The row at which most columns step up at once, or 0 if there is no such row."""
    level = np.median(contrast[: len(contrast) // 2], axis=1)
    first = int(np.argmax(level > _FLAT))
    if not first:
        return 0
    edge = first + int(np.argmax(np.diff(level[first - 1 : first + _RINGING])))
    outer, inner = contrast[max(0, edge - 2)], contrast[edge + 1]
    if edge < 2 or np.mean((inner > _FLAT) & (outer < 0.4 * inner)) < 0.7:
        return 0
    # Resampling blends a row of each.
    return edge + 1 if np.median(contrast[edge]) < 0.7 * np.median(inner) else edge


def _image_circle(image: Image, dark: int) -> Mask | None:
    """A large circle near the centre, which the frame may cut, with nothing lit outside it."""
    import cv2

    glance = image[:: image.shape[0] // 8, :: image.shape[1] // 8, 1][2:7, 2:7]
    if np.count_nonzero(glance > dark + 2 * _FLAT) < glance.size / 2:
        return None
    step = max(1, min(image.shape[:2]) // 120)
    green = np.ascontiguousarray(image[::step, ::step, 1])
    height, width = green.shape
    lit = cv2.medianBlur((green > dark + _FLAT).view(np.uint8), 3)
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return None
    outline = np.concatenate(outlines)[:, 0]
    hull = cv2.convexHull(outline)[:, 0]  # dark things in the scene only dent the outline
    rim = hull[((hull > 0) & (hull < (width - 1, height - 1))).all(axis=1)]
    if len(rim) < 10:
        return None
    centre, radius = _fit_circle(rim)
    offset = np.abs(centre / (width, height) - 0.5).max()
    if offset > 0.1 or not 0.44 * min(width, height) < radius < 0.48 * np.hypot(width, height):
        return None

    # Along most spokes that stay in the frame, the scene must end at the rim, and end sharply.
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    spokes = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = np.array([0.85 * radius, 0.97 * radius - 1.5, radius + 2.5])
    points = np.rint(centre + reaches[:, None, None] * spokes).astype(int)
    in_frame = ((points[-1] >= 0) & (points[-1] < (width, height))).all(axis=1)
    points = points[:, in_frame]
    if points.shape[1] < 12:
        return None
    deep, inner, outer = green[points[..., 1], points[..., 0]].astype(int) - dark
    sharp = (inner > _FLAT) & (inner > 0.4 * deep)
    if sharp.mean() < 0.6 or np.mean(outer <= _FLAT) < 0.95:
        return None
    # A soft rim is cut where it has half the scene's brightness.
    inwards = radius - np.arange(1 + radius // 10)
    points = np.rint(centre + inwards[:, None, None] * spokes[in_frame]).astype(int)
    falloff = np.median(green[points[..., 1], points[..., 0]], axis=1) - dark
    radius = inwards[np.argmax(falloff >= falloff.max() / 2)]
    mask = np.zeros(image.shape[:2], np.uint8)
    x, y = np.rint(centre * step).astype(int).tolist()
    cv2.circle(mask, (x, y), int((radius - 0.5) * step), (1,), cv2.FILLED)
    return mask.view(bool)


def _fit_circle(points: NDArray[np.int32]) -> tuple[NDArray[np.float64], float]:
    """Kåsa's least squares, repeated without the points that fall short of the circle."""
    for _ in range(4):
        terms = np.column_stack([2 * points, np.ones(len(points))])
        centre = np.linalg.lstsq(terms, (points**2).sum(axis=1))[0][:2]
        distances = np.linalg.norm(points - centre, axis=1)
        radius = float(np.median(distances))
        points = points[distances > radius - 1]
    return centre, radius
