"""Stereo pairs as cameras store them: in one picture, or as two pictures in one file."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.formats.images import check_size, open_image, read_image, read_pair
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError

_MP_ENTRIES = 0xB002
_HALF_IN_NAME = re.compile(
    r"(?<![a-z])(h|half)[ ._-]?(sbs|ou|tab|tb|side.?by.?side|over.?under)(?![a-z])"
)


class Layout(StrEnum):
    """Where the two views lie in one picture. The left view comes first."""

    SIDE_BY_SIDE = "side-by-side"
    OVER_UNDER = "over-under"
    HALF_SIDE_BY_SIDE = "half-side-by-side"
    """Each view is squeezed to half its width, as 3D television has it."""
    HALF_OVER_UNDER = "half-over-under"
    ANAGLYPH = "anaglyph"
    """The left view is red, and the right one cyan."""


def read_stereo_image(path: Path, layout: Layout | None = None) -> tuple[Image, Image]:
    """Both views of an MPO, JPS, side-by-side or over-under file."""
    if layout is None and (views := stored_views(path)):
        return read_pair(*views)
    left, right = split_frame(read_image(path), layout)
    return (right, left) if path.suffix.lower() == ".jps" else (left, right)


def stored_views(path: Path) -> tuple[Any, Any] | None:
    with open_image(path) as picture:
        return _mpo_views(picture, path)


def split_frame(frame: Image, layout: Layout | None = None) -> tuple[Image, Image]:
    """The two views, with square pixels. Of an odd size, the middle line is dropped."""
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    if not height or not width:
        raise InputError("The image is too small to hold two views. Give a left and a right one.")
    layout = layout or find_layout(frame)
    if layout in (Layout.OVER_UNDER, Layout.HALF_OVER_UNDER):
        left, right = frame[:height], frame[-height:]
    else:
        left, right = frame[:, :width], frame[:, -width:]
    if layout in (Layout.HALF_SIDE_BY_SIDE, Layout.HALF_OVER_UNDER):
        import cv2

        size = frame.shape[1], frame.shape[0]
        left, right = (cv2.resize(v, size, interpolation=cv2.INTER_CUBIC) for v in (left, right))
    return np.ascontiguousarray(left), np.ascontiguousarray(right)


def find_layout(frame: Image, name: str = "", camera: Camera | None = None) -> Layout | None:
    """The layout whose halves look more alike, or None if the frame is blank."""
    import cv2

    step = max(1, min(frame.shape[:2]) // 256)
    small = cv2.resize(frame[::step, ::step], (96, 96), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2, dtype=np.float32)

    def likeness(picture: Map) -> float:
        # A horizon makes the halves of any photo alike, so each row's mean is taken out.
        first, second = (half - half.mean(1, keepdims=True) for half in np.hsplit(picture, 2))
        if min(first.std(), second.std()) < 1:
            return 0.0
        return float(cv2.matchTemplate(first, second[12:-12, 8:-8], cv2.TM_CCOEFF_NORMED).max())

    across, down = likeness(grey), likeness(grey.T)
    if not across and not down:
        return None
    half = _HALF_IN_NAME.search(Path(name).name.lower())
    if across >= down:
        return Layout.HALF_SIDE_BY_SIDE if half else Layout.SIDE_BY_SIDE
    return Layout.HALF_OVER_UNDER if half else Layout.OVER_UNDER


def _mpo_views(picture: Any, path: Path) -> tuple[Any, Any] | None:
    """The outermost views. Phones use the same container for previews and gain maps."""
    if picture.format != "MPO":
        return None
    views = []
    for index in range(picture.n_frames):
        if "Thumbnail" not in picture.mpinfo[_MP_ENTRIES][index]["Attribute"]["MPType"]:
            picture.seek(index)
            check_size(picture.width, picture.height, path)
            views.append(picture.copy())
    views = [view for view in views if (view.size, view.mode) == (views[0].size, views[0].mode)]
    return (views[0], views[-1]) if len(views) > 1 else None
