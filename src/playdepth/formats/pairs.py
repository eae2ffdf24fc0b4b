"""Stereo pairs in one picture: which layout it has, and its two views."""

import math
import re
from enum import StrEnum
from pathlib import Path

import numpy as np

from playdepth.formats.surround import inside_bars
from playdepth.geometry import Camera
from playdepth.geometry.arrays import Image, Map
from playdepth.runtime.errors import InputError

_SQUEEZE_IN_NAME = re.compile(
    r"(?<![a-z])(h|half|f|full)[ ._-]?(sbs|ou|tab|side.?by.?side|over.?under)(?![a-z])"
)
_ALIKE = 0.6
"""The correlation that real pairs' halves reach, and that few single photos' do."""


class Layout(StrEnum):
    """Where the two views lie in one picture. The left view comes first."""

    SIDE_BY_SIDE = "side-by-side"
    OVER_UNDER = "over-under"
    HALF_SIDE_BY_SIDE = "half-side-by-side"
    """Each view is squeezed to half its width, as 3D television has it."""
    HALF_OVER_UNDER = "half-over-under"
    ANAGLYPH = "anaglyph"
    """The left view is red, and the right one cyan."""

    @property
    def stacked(self) -> bool:
        return self in (Layout.OVER_UNDER, Layout.HALF_OVER_UNDER)

    @property
    def squeezed(self) -> bool:
        return self in (Layout.HALF_SIDE_BY_SIDE, Layout.HALF_OVER_UNDER)


def split_frame(frame: Image, layout: Layout) -> tuple[Image, Image]:
    """The two views, with square pixels. Of an odd size, the middle line is dropped."""
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    if not height or not width:
        raise InputError("The image is too small to hold two views. Give a left and a right one.")
    if layout == Layout.ANAGLYPH:
        # Of cyan's two channels, green is the sharper in a JPEG and the more like red.
        return frame[..., [0, 0, 0]].copy(), frame[..., [1, 1, 1]].copy()
    if layout.stacked:
        left, right = frame[:height], frame[-height:]
    else:
        left, right = frame[:, :width], frame[:, -width:]
    if layout.squeezed:
        import cv2

        size = (frame.shape[1], 2 * height) if layout.stacked else (2 * width, frame.shape[0])
        left, right = (cv2.resize(v, size, interpolation=cv2.INTER_CUBIC) for v in (left, right))
    return np.ascontiguousarray(left), np.ascontiguousarray(right)


def find_layout(frame: Image, name: str = "", camera: Camera | None = None) -> Layout | None:
    """The layout that a picture shows, or None if it is blank.

    A file's `name`, and the `camera` of its left view, tell whether the views are squeezed.
    """
    import cv2

    scene = frame[inside_bars(frame)]  # bars are alike in any two halves
    step = max(1, min(scene.shape[:2]) // 256)
    small = cv2.resize(scene[::step, ::step], (96, 96), interpolation=cv2.INTER_AREA)
    grey = small.mean(axis=2, dtype=np.float32)
    across, down = _likeness(grey), _likeness(grey.T)
    if not across and not down:
        return None
    if max(across, down) < _ALIKE and _is_anaglyph(scene):
        return Layout.ANAGLYPH
    stacked, likeness = down > across, max(across, down)
    squeezed = _is_squeezed(frame.shape[1], frame.shape[0], stacked, Path(name).name, camera)
    if squeezed is None and camera is not None and likeness >= _ALIKE:
        raise InputError(
            f"{name or 'The picture'} holds two views of {frame.shape[1] // 2}x{frame.shape[0]}, "
            "which may be squeezed to half their width. That would double every depth. "
            f"Give --layout {Layout.HALF_SIDE_BY_SIDE} if they are, or else {Layout.SIDE_BY_SIDE}."
        )
    if stacked:
        return Layout.HALF_OVER_UNDER if squeezed else Layout.OVER_UNDER
    return Layout.HALF_SIDE_BY_SIDE if squeezed else Layout.SIDE_BY_SIDE


def pair_window(frame: Image, layout: Layout) -> tuple[slice, slice]:
    """The rows and columns to split. Bars around the whole pair would set its views apart."""
    rows, columns = inside_bars(frame)
    height, width = frame.shape[:2]
    seam = frame[height // 2] if layout.stacked else frame[:, width // 2]
    if layout == Layout.ANAGLYPH or seam[..., 1].std() < 3:  # each view has bars of its own
        return slice(None), slice(None)
    return (rows, slice(None)) if layout.stacked else (slice(None), columns)


def _likeness(picture: Map) -> float:
    """The best correlation of the left half with the right one, shifted a little."""
    import cv2

    # A horizon makes the halves of any photo alike, so each row's mean is taken out.
    first, second = (half - half.mean(1, keepdims=True) for half in np.hsplit(picture, 2))
    if min(first.std(), second.std()) < 1:
        return 0.0
    return float(cv2.matchTemplate(first, second[12:-12, 8:-8], cv2.TM_CCOEFF_NORMED).max())


def _is_anaglyph(frame: Image) -> bool:
    """In a photo, all channels have their edges in the same places. Here, red has its own."""
    import cv2

    small = cv2.resize(frame, (256, 128), interpolation=cv2.INTER_AREA).astype(np.float32)
    edges = np.diff(small, axis=1).reshape(-1, 3)
    if edges.std(axis=0).min() < 0.5:
        return False
    red, green, _ = np.corrcoef(edges.T)
    return bool(green[2] > 0.5 and red[1] < green[2] - 0.3)


def _is_squeezed(
    width: int, height: int, stacked: bool, name: str, camera: Camera | None
) -> bool | None:
    """None where it could be either. The picture cannot say: real scenes are too varied."""
    view = (width, height // 2) if stacked else (width // 2, height)
    if camera is not None and camera.width:
        return camera.has_shape_of(width, height) and not camera.has_shape_of(*view)
    if camera is not None and not math.isnan(camera.cx):
        return camera.cy > 0.75 * view[1] if stacked else camera.cx > 0.75 * view[0]
    shape = view[0] / view[1]
    if shape < 2.5 if stacked else shape > 1.25:
        return False  # whatever its name says, a player has stretched it already
    if said := _SQUEEZE_IN_NAME.search(name.lower()):
        return said[1].startswith("h")

    def frame_is(*shapes: float) -> bool:
        return any(math.isclose(width / height, each, rel_tol=0.008) for each in shapes)

    # No camera takes views of 8:9, 32:9 or 8:3. Some do take 2:3 and 4:5, held upright.
    if frame_is(16 / 9) or (stacked and frame_is(4 / 3)):
        return True
    cropped_film = width in (1280, 1920, 3840) and 0.9 < shape < 1.22 and shape != 1
    return None if not stacked and (frame_is(4 / 3, 16 / 10, 5 / 4) or cropped_film) else False
