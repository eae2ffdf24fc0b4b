"""Stereo pairs as cameras store them: in one picture, or in an MPO file."""

from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from playdepth.formats.images import check_size, open_image, read_image, read_pair
from playdepth.geometry.arrays import Image
from playdepth.runtime.errors import InputError

_MP_ENTRIES = 0xB002


class Layout(StrEnum):
    """Where the two views lie in one frame. The left view comes first."""

    SIDE_BY_SIDE = "side-by-side"
    OVER_UNDER = "over-under"


def read_stereo_image(path: Path, layout: Layout | None = None) -> tuple[Image, Image]:
    """Both views of an MPO, JPS, side-by-side or over-under file."""
    with open_image(path) as picture:
        if layout is None and (views := _mpo_views(picture, path)):
            return read_pair(*views)
    left, right = split_frame(read_image(path), layout)
    return (right, left) if path.suffix.lower() == ".jps" else (left, right)


def split_frame(frame: Image, layout: Layout | None = None) -> tuple[Image, Image]:
    """The frame's two halves. Of an odd size, the middle line is dropped."""
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    if not height or not width:
        raise InputError("The image is too small to hold two views. Give a left and a right one.")
    if (layout or find_layout(frame)) == Layout.OVER_UNDER:
        return frame[:height], frame[-height:]
    return np.ascontiguousarray(frame[:, :width]), np.ascontiguousarray(frame[:, -width:])


def find_layout(frame: Image) -> Layout | None:
    """The layout whose halves look more alike, or None if the frame is blank."""
    import cv2

    step = max(1, min(frame.shape[:2]) // 256)
    small = cv2.resize(frame[::step, ::step], (96, 96), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2, dtype=np.float32)

    def likeness(picture: np.ndarray) -> float:
        # A horizon makes the halves of any photo alike, so each row's mean is taken out.
        first, second = (half - half.mean(1, keepdims=True) for half in np.hsplit(picture, 2))
        if min(first.std(), second.std()) < 1:
            return 0.0
        return float(cv2.matchTemplate(first, second[12:-12, 8:-8], cv2.TM_CCOEFF_NORMED).max())

    scores = {Layout.SIDE_BY_SIDE: likeness(grey), Layout.OVER_UNDER: likeness(grey.T)}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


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
